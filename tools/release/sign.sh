#!/usr/bin/env bash
# Signs the checksums for goreleaser, with the key in GPG_FINGERPRINT. Only a snapshot may go without.
#
#   tools/release/sign.sh FILE SIGNATURE optional|required
set -euo pipefail

if [ -n "${GPG_FINGERPRINT:-}" ]; then
  # The Registry wants a binary, detached signature from an RSA or DSA key.
  exec gpg --batch --local-user "$GPG_FINGERPRINT" --output "$2" --detach-sign "$1"
fi
if [ "$3" != optional ]; then
  echo "Set GPG_FINGERPRINT: the Registry refuses a release that is not signed." >&2
  exit 1
fi
echo "GPG_FINGERPRINT is not set, so this snapshot is not signed."
