#!/usr/bin/env bash
# Generates docs/ from the provider in bin/, or checks that doing so changes nothing.
#
#   tools/docs.sh generate|check
set -euo pipefail

cd "$(dirname "$0")/.."
# shellcheck source=tools/mirror.sh
source tools/mirror.sh

mode=${1:?usage: tools/docs.sh generate|check}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Older versions, and OpenTofu, leave list resources out of the schema.
terraform=$(tools/locate.sh terraform 1.14)
tfplugindocs=$(go -C tools tool -n tfplugindocs)

dump_schema() {
  private_mirror "$work" "bin/terraform-provider-hpc$(go env GOEXE)"
  cat >"$work/main.tf" <<END
terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}
END
  export TF_CLI_CONFIG_FILE=$work/cli.tfrc CHECKPOINT_DISABLE=1
  "$terraform" -chdir="$work" init -input=false >/dev/null
  # tfplugindocs looks the provider up by its bare name.
  "$terraform" -chdir="$work" providers schema -json | sed "s|\"${provider_addresses[0]}\"|\"hpc\"|" >"$work/schema.json"
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2 && false; }
}

snapshot() {
  find docs examples templates -name .terraform -prune -o -type f -exec cksum {} + | sort -k 3
}

mkdir -p docs
before=$(snapshot)

go generate ./...
dump_schema
"$terraform" fmt -recursive examples >/dev/null
quietly "$tfplugindocs" generate --provider-name hpc --providers-schema "$work/schema.json"

if [ "$mode" = check ]; then
  if ! diff <(echo "$before") <(snapshot); then
    echo "These files were out of date. They are now regenerated: commit them." >&2
    exit 1
  fi
  quietly "$tfplugindocs" validate --provider-name hpc --providers-schema "$work/schema.json"
  echo "The docs are current and valid."
fi
