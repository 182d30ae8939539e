# shellcheck shell=bash
title "A Capacity Block that starts in 30 days"
use_example demo/capacity-block

say "The block is prepaid: 16 nodes in us-east-2a. One plan finds both the wrong zone and the wrong size, today."
refuses block-zone plan -var subnet_id=subnet-0b1b2c3d4e5f60718 -var nodes=20
mentions "Error: [block-size]"

say "The group is created with no nodes, so it can never launch On-Demand. The association then gives it the block, through a copy of its launch template."
succeeds apply -auto-approve
is_quiet
shows '^Apply complete! Resources: 2 added'
shows '^block = "scheduled: 16 x p5.48xlarge'
plan_is_empty

say "Destroying removes the group and its templates. The block stays yours."
succeeds destroy -auto-approve
shows '^Destroy complete! Resources: 2 destroyed'
