# shellcheck shell=bash
title "A node group whose topology is checked in the plan"
use_example demo/topology

say "hpc7a.96xlarge has 192 cores, which 5 sockets cannot share. The first plan says so, before anything exists."
refuses sockets-divide plan -var sockets=5

say "With one socket for each of the 24 L3 caches, the plan shows what Slurm will be told."
succeeds plan -out=plan
is_quiet
shows_between '\+ topology +=' '}'
mentions "cores_per_socket = 8"
mentions "sockets = 24"

succeeds apply plan
shows '^Apply complete! Resources: 1 added'
shows '^layout = "24 sockets x 8 cores"'

say "PCS answers with ids, its own defaults and the settings in another order. None of that is a change."
plan_is_empty

succeeds destroy -auto-approve
shows '^Destroy complete! Resources: 1 destroyed'
