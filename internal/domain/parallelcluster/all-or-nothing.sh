#!/bin/bash
# Makes ParallelCluster 3.0 to 3.7 launch all of a batch of nodes, or none.
# Run it as root on the head node: as its OnNodeConfigured action, or once by hand.
set -euo pipefail
conf=${DESTDIR:-}/etc/parallelcluster/slurm_plugin/parallelcluster_slurm_resume.conf

if ! grep -q '^\[slurm_resume\]' "$conf"; then
  echo "$conf has no [slurm_resume] section. Is this the head node?" >&2
  exit 1
fi
sed -i -e '/^all_or_nothing_batch *[=:]/d' -e '/^\[slurm_resume\]/a all_or_nothing_batch = True' "$conf"
