#!/usr/bin/env bash
# Builds a snapshot release into dist/, checks its files, and uses it on both CLIs. Nothing is published.
#
#   tools/release/test.sh [GORELEASER_ARGUMENT...]
#
# PLATFORMS, such as "linux_amd64", says what to expect of a configuration that builds fewer than all.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
cd "$root"
# shellcheck source=tools/mirror.sh
source tools/mirror.sh
# shellcheck source=tools/demo/play.sh
source tools/demo/play.sh

read -r -a platforms <<<"${PLATFORMS:-darwin_amd64 darwin_arm64 linux_amd64 linux_arm64 windows_amd64 windows_arm64}"
goreleaser=$(tools/locate.sh goreleaser)
terraform=$(tools/locate.sh terraform)
tofu=$(tools/locate.sh tofu)

work=$(mktemp -d)
export GNUPGHOME=$work/gnupg GPG_FINGERPRINT=
clean_up() {
  if [ -d "$GNUPGHOME" ]; then gpgconf --kill gpg-agent || true; fi
  rm -rf "$work"
}
trap clean_up EXIT

fail() {
  echo "The release is wrong: $*" >&2
  exit 1
}

# expect WHAT NAME... compares the names with the lines of the standard input, in any order.
expect() {
  diff <(printf '%s\n' "${@:2}" | sort) <(sort) >&2 || fail "$1 lacks what is marked <, and should not have what is marked >."
}

make_throwaway_key() {
  mkdir -m 700 "$GNUPGHOME"
  gpg --batch --quiet --passphrase '' --quick-generate-key "Release test" rsa3072 sign 1d
  GPG_FINGERPRINT=$(gpg --batch --quiet --with-colons --list-secret-keys | awk -F : '$1 == "fpr" { print $10; exit }')
}

# check_program FILE PLATFORM
check_program() {
  local build
  [ -x "$1" ] || fail "$1 is not executable."
  build=$(go version -m "$1")
  for setting in "GOOS=${2%_*}" "GOARCH=${2#*_}" CGO_ENABLED=0; do
    grep -q "$setting\$" <<<"$build" || fail "$1 was not built with $setting."
  done
}

# check_archives PLATFORM leaves them unpacked in $work/PLATFORM.
check_archives() {
  local zip=dist/${release}_$1.zip sandbox=dist/hpc-sandbox_${version}_$1.tar.gz suffix='' data=(internal/domain/hardware/data/*)
  if [[ $1 == windows_* ]]; then suffix=.exe; fi
  unzip -Z1 "$zip" | expect "$zip" "terraform-provider-hpc_v$version$suffix" LICENSE "${data[@]/*\//hardware-data/}"
  tar -tzf "$sandbox" | expect "$sandbox" "hpc-sandbox$suffix" LICENSE
  unzip -q "$zip" -d "$work/$1"
  tar -xzf "$sandbox" -C "$work/$1"
  check_program "$work/$1/terraform-provider-hpc_v$version$suffix" "$1"
  check_program "$work/$1/hpc-sandbox$suffix" "$1"
}

check_files() {
  local sums=${release}_SHA256SUMS summed=("${release}_manifest.json") others=() platform
  for platform in "${platforms[@]}"; do
    summed+=("${release}_$platform.zip")
    others+=("hpc-sandbox_${version}_$platform.tar.gz")
  done
  if [ -n "$GPG_FINGERPRINT" ]; then others+=("$sums.sig"); fi
  # The last three are goreleaser's own records.
  find dist -maxdepth 1 -type f | sed 's|^dist/||' | expect dist/ "$sums" "${summed[@]}" "${others[@]}" artifacts.json config.yaml metadata.json

  awk '{ print $2 }' "dist/$sums" | expect "$sums" "${summed[@]}"
  (cd dist && shasum -a 256 --check --quiet "$sums") || fail "a checksum does not match."
  grep -q -F '"protocol_versions": ["6.0"]' "dist/${release}_manifest.json" || fail "the manifest does not name protocol 6."
  if [ -n "$GPG_FINGERPRINT" ]; then
    gpg --batch --quiet --verify "dist/$sums.sig" "dist/$sums" || fail "the signature does not verify."
    if grep -q 'BEGIN PGP' "dist/$sums.sig"; then fail "the signature is armoured, and the Registry wants it binary."; fi
  fi
  for platform in "${platforms[@]}"; do check_archives "$platform"; done
}

# The mirror holds the zip as it is, so the CLI unpacks it as it would a download.
install_zip() {
  local address
  for address in "${provider_addresses[@]}"; do
    mkdir -p "$work/mirror/$address"
    cp "dist/${release}_$host.zip" "$work/mirror/$address"
  done
  mirror_only_config "$work/mirror" >"$work/cli.tfrc"
}

publish_module() {
  local git=(env GIT_CONFIG_GLOBAL=/dev/null git -C "$work/modules" -c user.name=test -c user.email=test@example.invalid)
  mkdir "$work/modules"
  tar -C examples/modules --exclude '.terraform*' --exclude '*.tfstate*' -cf - . | tar -C "$work/modules" -xf -
  "${git[@]}" init --quiet --initial-branch main
  "${git[@]}" add .
  "${git[@]}" commit --quiet --message "Add the modules"
  "${git[@]}" tag v1.0.0
}

if command -v gpg >/dev/null; then make_throwaway_key; else echo "There is no gpg, so the signature is not checked."; fi
# One build at a time: compiling the EC2 SDK takes gigabytes.
"$goreleaser" release --snapshot --clean --parallelism 1 --timeout 80m "$@"

version=$(sed -E 's/.*"version":"([^"]+)".*/\1/' dist/metadata.json)
release=terraform-provider-hpc_$version
host=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
check_files
install_zip
publish_module
for cli in "$terraform" "$tofu"; do
  for act in tools/demo/acts/10-topology.sh tools/release/git-module.sh; do
    play_act "$work/$host/hpc-sandbox" "$cli" "$work" "$root/$act"
  done
done

echo
echo "Release $version has the Registry's files for ${platforms[*]}, and its $host zip works on both CLIs."
