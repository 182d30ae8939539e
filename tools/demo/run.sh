#!/usr/bin/env bash
# Plays the acts in acts/, each against a sandbox of its own. `make demo` builds what it needs.
#
#   tools/demo/run.sh PATH_OF_CLI [ACT...]     an ACT is a part of a file's name, such as "topology"
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tools/mirror.sh
source "$root/tools/mirror.sh"
# shellcheck source=tools/demo/play.sh
source "$root/tools/demo/play.sh"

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
  play_act "$root/bin/hpc-sandbox" "$cli" "$work" "$act"
done

echo
echo "Every act showed what it should. The sandbox has stopped, and no cloud was called."
