#!/usr/bin/env bash
# Times offline plans, and an apply and a destroy, of a release-like build.
#
#   tools/bench.sh PATH_OF_CLI
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=tools/mirror.sh
source "$root/tools/mirror.sh"

cli=${1:?usage: tools/bench.sh PATH_OF_CLI}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

go -C "$root" build -ldflags '-s -w' -o "$work/" . ./internal/cmd/plan-bench ./internal/cmd/apply-bench ./internal/cmd/hpc-sandbox
private_mirror "$work" "$work/terraform-provider-hpc"

"$cli" version | sed -n 1p
# No plan makes a call. The sandbox is there so that none could reach a real account.
env -i PATH="$PATH" HOME="$work" TF_CLI_CONFIG_FILE="$work/cli.tfrc" "$work/hpc-sandbox" -- "$work/plan-bench" -cli "$cli"
env -i PATH="$PATH" HOME="$work" TF_CLI_CONFIG_FILE="$work/cli.tfrc" "$work/hpc-sandbox" -now 2026-12-15T09:00:00Z -- "$work/apply-bench" -cli "$cli"
