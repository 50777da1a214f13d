name: migrate
description: Check a PyTorch project for legacy dispatch macros and private foreach calls.

inputs:
  paths:
    description: What to check, one path to a line.
    default: .
  target-torch:
    description: The oldest torch that the project supports. By default, from its requirements.
    default: ""
  fail-on:
    description: The lowest level that fails the job, one of note, warning and error.
    default: ""
  sarif-file:
    description: Where to write a SARIF report, if anywhere.
    default: ""
  html-file:
    description: Where to write an HTML report, if anywhere.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install migrate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/migrate"
        "$RUNNER_TEMP"/migrate/[bS]*/python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: migrate check
      shell: bash
      # Inputs arrive as variables, so that none is ever read as shell code.
      env:
        PATHS: ${{ inputs.paths }}
        TARGET_TORCH: ${{ inputs.target-torch }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        HTML_FILE: ${{ inputs.html-file }}
      run: |
        printf '%s\n' "$PATHS" > "$RUNNER_TEMP/migrate-paths"
        "$RUNNER_TEMP"/migrate/[bS]*/migrate check --format github \
          ${TARGET_TORCH:+--target-torch "$TARGET_TORCH"} \
          ${FAIL_ON:+--fail-on "$FAIL_ON"} \
          ${SARIF_FILE:+--report "sarif=$SARIF_FILE"} \
          ${HTML_FILE:+--report "html=$HTML_FILE"} \
          "@$RUNNER_TEMP/migrate-paths"
