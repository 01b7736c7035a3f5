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
    timeout-minutes: 45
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

  push:
    if: github.ref_type == 'tag'
    needs: build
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
