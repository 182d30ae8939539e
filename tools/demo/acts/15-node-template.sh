# shellcheck shell=bash
title "GPU nodes that boot"
use_example demo/node-template

say "A hand-written template for p5.48xlarge gives each EFA the device index of its card. EC2 stores it, and would refuse every launch."
refuses template-interfaces plan -var hand_written=true

say "With node_template, the provider writes the template, with all 32 cards laid out for this type."
succeeds apply -auto-approve
is_quiet
shows '^Apply complete! Resources: 1 added'
shows '^efas = 32'
plan_is_empty

say "The template goes with its group."
succeeds destroy -auto-approve
shows '^Destroy complete! Resources: 1 destroyed'
