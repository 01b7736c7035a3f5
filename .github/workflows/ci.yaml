name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request: {}

permissions:
  contents: read

env:
  # Read by the Crossplane CLI's installer.
  XP_VERSION: v2.3.0
  XP_INSTALLER: https://raw.githubusercontent.com/crossplane/crossplane/main/install.sh

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # .ci/run installs the programs that the tests need with it.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  build:
    needs: test
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v7
      - uses: docker/setup-buildx-action@v4
      - name: Build the runtime image
        uses: docker/build-push-action@v7
        with:
          context: .
          platforms: linux/${{ matrix.arch }}
          tags: runtime
          outputs: type=docker,dest=runtime.tar
      - name: Render the example in it
        run: |
          docker load --input runtime.tar
          docker run --rm --read-only --tmpfs /tmp --network none --volume "$PWD/example:/example:ro" \
            runtime render /example/xr.yaml /example/composition.yaml
      - name: Install the Crossplane CLI
        shell: bash
        run: curl --fail --silent --show-error --location "$XP_INSTALLER" | sh
      - name: Build the package
        run: |
          ./crossplane xpkg build --package-root=package \
            --embed-runtime-image-tarball=runtime.tar --package-file="$ARCH.xpkg"
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.arch }}
          path: "*.xpkg"
          if-no-files-found: error
          retention-days: 7

  wheel:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - run: pipx run build
      - name: Install it outside the checkout, and render the example
        run: |
          pipx install dist/*.whl
          cd "$RUNNER_TEMP"
          function-kcl render "$GITHUB_WORKSPACE/example/xr.yaml" "$GITHUB_WORKSPACE/example/composition.yaml"
      - name: Require that the tag is the wheel's version
        if: github.ref_type == 'tag'
        run: ls "dist/function_kcl_py-${GITHUB_REF_NAME#v}-py3-none-any.whl"
      - uses: actions/upload-artifact@v7
        with:
          name: wheel
          path: dist/*
          if-no-files-found: error
          retention-days: 7

  push:
    if: github.ref_type == 'tag'
    needs: [build, wheel]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      packages: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          merge-multiple: true
      - name: Install the Crossplane CLI
        shell: bash
        run: curl --fail --silent --show-error --location "$XP_INSTALLER" | sh
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.repository_owner }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Push both architectures as one package
        # Image names are in lower case.
        run: ./crossplane xpkg push --package-files=amd64.xpkg,arm64.xpkg "ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"

  # After the package, so that no release exists without one.
  release:
    needs: push
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - name: Publish the wheel in a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "The Crossplane package is \`ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME\`."

  # Set the repository's variable PUBLISH_TO_PYPI once this workflow is the project's trusted publisher there.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: push
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: wheel
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
