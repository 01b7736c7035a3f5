name: function-kcl gate
description: Tests, checks and plans Crossplane Compositions, and says in one comment what a pull request would break.
inputs:
  against:
    description: The git revision to compare with. By default the pull request's base.
    default: ""
  fail-on:
    description: With delete, the plan fails only for what is deleted, replaced, refused, failing or unknown. With change, for anything.
    default: delete
  snapshot:
    description: A file from `function-kcl snapshot`, to plan the live XRs.
    default: ""
  sarif:
    description: A file to write the findings to, as SARIF.
    default: ""
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    # No expression stands in a script. With -I, no file of the pull request can take a module's place.
    - name: Install function-kcl
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/function-kcl"
        "$RUNNER_TEMP/function-kcl/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Test, check and plan
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        FAIL_ON: ${{ inputs.fail-on }}
        SNAPSHOT: ${{ inputs.snapshot }}
        SARIF: ${{ inputs.sarif }}
        FUNCTION_KCL_COMMENT_TOKEN: ${{ inputs.token }}
      run: >-
        "$RUNNER_TEMP/function-kcl/bin/function-kcl" gate "--against=$AGAINST" "--fail-on=$FAIL_ON"
        ${SNAPSHOT:+"--snapshot=$SNAPSHOT"} ${SARIF:+"--sarif=$SARIF"}
