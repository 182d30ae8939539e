#!/usr/bin/env bash
# Runs a command with Slurm's and MUNGE's programs on PATH. If they are missing, installs them with apt.
#
#   tools/with-slurm.sh COMMAND...
set -euo pipefail
export PATH=$PATH:/usr/sbin

missing=()
for pair in slurmctld:slurmctld slurmd:slurmd sbatch:slurm-client munged:munge python3:python3; do
  command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
done

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "Install ${missing[*]}, and run this again." >&2
    exit 1
  fi
  local as_root=(env)
  [ "$(id -u)" = 0 ] || as_root=(sudo env)
  echo "Installing ${missing[*]}"
  # The tests run daemons of their own. This hook, which apt's packages obey, keeps the system's from starting.
  local hook=/usr/sbin/policy-rc.d
  if [ ! -e $hook ]; then
    # shellcheck disable=SC2064 # the variables are local
    trap "${as_root[*]} rm -f $hook" EXIT
    printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" install -m 755 /dev/stdin $hook
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  # Nor should they start at the next boot.
  for package in "${missing[@]}"; do
    if [ -d /run/systemd/system ] && systemctl is-enabled --quiet "$package" 2>/dev/null; then
      "${as_root[@]}" systemctl disable --quiet "$package"
    fi
  done
}

[ ${#missing[@]} = 0 ] || (install_missing)
exec "$@"
