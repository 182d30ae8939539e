# shellcheck shell=bash
# Source this file with $root set to the checkout.

# play_act SANDBOX CLI WORK ACT plays an act against a sandbox of its own. WORK is a folder that holds cli.tfrc.
play_act() {
  # An act gets next to nothing of the user's environment. The sandbox adds its own
  # endpoints and dummy credentials, hides the SDKs' files, and stops when the act ends.
  # Its clock is fixed, or the examples' Slurm versions would one day be past their end of life.
  # shellcheck disable=SC2016 # the inner shell expands them
  env -i PATH="$PATH" HOME="${HOME:-$3}" TMPDIR="${TMPDIR:-/tmp}" NO_COLOR="${NO_COLOR:-}" \
    TF_CLI_CONFIG_FILE="$3/cli.tfrc" TF_IN_AUTOMATION=1 TF_INPUT=0 \
    DEMO_ROOT="${root:?}" DEMO_CLI="$2" DEMO_WORK="$3" \
    "$1" -now 2026-12-15T09:00:00Z -- bash -euo pipefail -c 'source "$1"; source "$2"' act "$root/tools/demo/stage.sh" "$4"
}
