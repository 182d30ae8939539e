# shellcheck shell=bash
# An act, like the demo's, on the repository that test.sh makes of examples/modules.
title "A module from a git URL"

cd "$(mktemp -d "$DEMO_WORK/git-module.XXXXXX")" || exit
cp "$DEMO_WORK/modules/spot-pool/tests/slurm.txt" .
cat >main.tf <<END
module "pool" {
  source = "git::file://$DEMO_WORK/modules//spot-pool?ref=v1.0.0"

  cluster          = "research"
  cluster_template = file("slurm.txt")
  name             = "batch"
  machine_types    = ["Standard_F72s_v2"]
  image_name       = "cycle.image.ubuntu22"
  spot_max_count   = 20
}

output "queue" {
  value = module.pool.spot_queue
}
END

succeeds init
shows '^Downloading git::file://'
shows '^- Installed hpc-tf/hpc v'

succeeds apply -auto-approve
shows '^Apply complete! Resources: 1 added'
shows '^queue = "batch-spot"'
plan_is_empty

succeeds destroy -auto-approve
shows '^Destroy complete! Resources: 1 destroyed'
