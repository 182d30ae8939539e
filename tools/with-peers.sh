#!/usr/bin/env bash
# Runs a command with HPC_PEERS_DIR naming a folder that holds the AWS CLI, moto and HashiCorp's AWS provider.
# The versions are fixed, because the tests allow for their quirks. It installs them into .tools/.
#
#   tools/with-peers.sh COMMAND...
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
export HPC_PEERS_DIR=$root/.tools/peers

# provide FOLDER PACKAGE...
provide() {
  local prefix=$HPC_PEERS_DIR/$1
  shift
  if [ "$(cat "$prefix/.installed" 2>/dev/null)" = "$*" ]; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "Put micromamba on PATH, so that $1 can be fetched." >&2
    exit 1
  fi
  echo "Installing $1 into $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.installed"
}

provide python awscli=2.36.47 moto=5.1.22 flask flask-cors python=3.12
provide aws-provider terraform-provider-aws=6.46.0
exec "$@"
