#!/usr/bin/env bash
# Plays the acts in acts/, each against a sandbox of its own. `make demo` builds what it needs.
#
#   tools/demo/run.sh PATH_OF_CLI [ACT...]     an ACT is a part of a file's name, such as "topology"
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/mirror.sh
source "$root/tools/mirror.sh"

cli=${1:?usage: tools/demo/run.sh PATH_OF_CLI [ACT...]}
shift
[ $# -gt 0 ] || set -- ""

acts=()
for part in "$@"; do
  for act in "$root"/tools/demo/acts/*"$part"*.sh; do
    if [ ! -f "$act" ]; then
      echo "No act's name has \"$part\" in it. See tools/demo/acts." >&2
      exit 2
    fi
    acts+=("$act")
  done
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
private_mirror "$work" "$root/bin/terraform-provider-hpc$(go env GOEXE)"

for act in "${acts[@]}"; do
  # An act gets next to nothing of the user's environment. The sandbox adds its own
  # endpoints and dummy credentials, hides the SDKs' files, and stops when the act ends.
  # shellcheck disable=SC2016 # the inner shell expands them
  env -i PATH="$PATH" HOME="${HOME:-$work}" TMPDIR="${TMPDIR:-/tmp}" NO_COLOR="${NO_COLOR:-}" \
    TF_CLI_CONFIG_FILE="$work/cli.tfrc" TF_IN_AUTOMATION=1 TF_INPUT=0 \
    DEMO_ROOT="$root" DEMO_CLI="$cli" DEMO_WORK="$work" \
    "$root/bin/hpc-sandbox" -- bash -euo pipefail -c 'source "$1"; source "$2"' act "$root/tools/demo/stage.sh" "$act"
done

echo
echo "Every act showed what it should. The sandbox has stopped, and no cloud was called."
