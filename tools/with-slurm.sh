#!/usr/bin/env bash
# Runs a program in a root file system that has one release of Slurm, as `go test -exec` does with a test binary.
# The program gets mounts, a network and processes of its own, so its daemons reach nothing and end with it.
#
#   tools/with-slurm.sh 26.05|24.11 PROGRAM [ARGUMENT...]
set -euo pipefail

release=${1:?usage: tools/with-slurm.sh RELEASE PROGRAM [ARGUMENT...]}
program=${2:?usage: tools/with-slurm.sh RELEASE PROGRAM [ARGUMENT...]}
shift 2

fail() {
  echo "$*" >&2
  exit 1
}

[ "$(uname -s)" = Linux ] || fail "Slurm's daemons need Linux. Use a virtual machine or a privileged container with Debian 12 or later."
command -v unshare >/dev/null || fail "These tests need unshare. Install util-linux."
isolated=(unshare --mount --net --pid --fork --kill-child)
if [ "$(id -u)" != 0 ]; then
  command -v sudo >/dev/null || fail "These tests need root or sudo, to mount made-up GPUs."
  isolated=(sudo "${isolated[@]}")
fi
"${isolated[@]}" true || fail "These tests need root's right to make namespaces. A container must be started with --privileged."

root=$("$(dirname "$0")/slurm-root.sh" "$release")

enter() {
  local root=$1 release=$2 program=$3 device
  shift 3
  mount --bind "$root" "$root"
  mount -o remount,bind,ro "$root"
  mount -t proc proc "$root/proc"
  mount -t sysfs -o ro sysfs "$root/sys"
  mount -t tmpfs tmpfs "$root/tmp"
  mount -t tmpfs tmpfs "$root/dev"
  for device in null zero random urandom; do
    cp -a "/dev/$device" "$root/dev"
  done
  cp "$program" "$root/tmp/program"
  chroot "$root" /usr/bin/ip link set lo up
  # With no address but 127.0.0.1, getaddrinfo takes the machine for one that has no IPv4.
  chroot "$root" /usr/bin/ip address add 127.0.0.2/8 dev lo
  # This shell stays as the first process, since it reaps the orphans that Slurm's jobs leave.
  # As such it gets only the signals that it traps.
  trap 'exit 130' INT TERM
  chroot "$root" /usr/bin/env -i --chdir /tmp PATH=/usr/sbin:/usr/bin HPC_SLURM_RELEASE="$release" /tmp/program "$@" &
  wait $!
}

exec "${isolated[@]}" bash -euc "$(declare -f enter); enter \"\$@\"" bash "$root" "$release" "$program" "$@"
