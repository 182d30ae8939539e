#!/usr/bin/env bash
# Prints the path of a program. If PATH has none that is new enough, installs one into .tools/.
#
#   tools/locate.sh NAME [OLDEST_VERSION]
#
# The name "cli" stands for terraform or tofu. A path is only made absolute.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
name=${1:?usage: tools/locate.sh NAME [OLDEST_VERSION]}

fail() {
  echo "$*" >&2
  exit 1
}

# Sets the oldest usable version, the version to install, the conda-forge package and the Go package.
describe() {
  go_package=
  case $1 in
    terraform) oldest=1.8 pinned=1.15.5 package=terraform ;;
    tofu) oldest=1.10 pinned=1.11.5 package=opentofu ;;
    golangci-lint) oldest=2.12 pinned=2.12.2 package=golangci-lint go_package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
    actionlint) oldest=1.7 pinned=1.7.12 package=actionlint go_package=github.com/rhysd/actionlint/cmd/actionlint ;;
    shellcheck) oldest=0.9 pinned=0.11.0 package=shellcheck ;;
    ruff) oldest=0.12 pinned=0.16.9 package=ruff ;;
    goreleaser) oldest=2.6 pinned=2.11.2 package=goreleaser go_package=github.com/goreleaser/goreleaser/v2 ;;
    *) fail "Unknown program \"$1\". For the CLI, use terraform, tofu or a path." ;;
  esac
}

is_new_enough() {
  local version
  version=$(CHECKPOINT_DISABLE=1 "$1" --version 2>/dev/null | grep -E -o '[0-9]+\.[0-9]+\.[0-9]+' | sed -n 1p) || return 1
  [ "$(printf '%s\n' "$2" "$version" | sort -t . -k 1,1n -k 2,2n -k 3,3n | sed -n 1p)" = "$2" ]
}

on_path() {
  local path
  describe "$1"
  path=$(command -v "$1") && is_new_enough "$path" "${2:-$oldest}" && echo "$path"
}

install_into() {
  echo "Installing $name $pinned into $1"
  rm -rf "$1"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$package=$pinned"
  elif [ "$name" = terraform ]; then
    mkdir -p "$1/bin"
    go -C "$root/tools" tool hc-install install -version "$pinned" -path "$1/bin" terraform
  elif [ -n "$go_package" ]; then
    GOBIN=$1/bin go install "$go_package@v$pinned"
  else
    fail "Put $name $oldest or later on PATH, or install micromamba so that it can be fetched."
  fi
}

case $name in
  */*)
    [ -x "$name" ] || fail "$name is not a program."
    echo "$(cd "$(dirname "$name")" && pwd)/$(basename "$name")"
    exit
    ;;
  cli)
    if on_path terraform || on_path tofu; then exit; fi
    name=terraform
    ;;
  *) if on_path "$name" "${2:-}"; then exit; fi ;;
esac

describe "$name"
prefix=$root/.tools/$name-$pinned
[ -x "$prefix/bin/$name" ] || install_into "$prefix" >&2
echo "$prefix/bin/$name"
