# Run with: hpc-sandbox -- terraform test

variables {
  cluster                  = "research"
  name                     = "training"
  capacity_reservation_id  = "cr-0b1b2c3d4e5f60718" # starts in 30 days
  instance_type            = "p5.48xlarge"
  instance_count           = 16
  subnet_id                = "subnet-0a1b2c3d4e5f60718"
  ami_id                   = "ami-0d1b2c3d4e5f60718"
  security_group_ids       = ["sg-0a1b2c3d4e5f60718"]
  node_template            = { efa = true }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
}

run "needs_the_numa_count" {
  command = plan

  variables {
    instance_type = "p5e.48xlarge"
  }

  expect_failures = [data.hpc_instance_type.this]
}

run "first_plan_knows_the_layout_and_the_block" {
  command = plan

  assert {
    condition     = output.topology.sockets == 2 && output.topology.cores_per_socket == 48 && output.topology.gpu_autodetect == "nvml"
    error_message = "p5.48xlarge must have 2 sockets of 48 cores, with its GPUs detected."
  }

  assert {
    condition     = hpc_capacity_block_association.this.instance_count == 16
    error_message = "The size of a block must be known before it starts."
  }
}

run "links_a_scheduled_block" {
  assert {
    condition     = hpc_capacity_block_association.this.linked && hpc_capacity_block_association.this.state == "scheduled"
    error_message = "The group must be on its block."
  }

  assert {
    condition     = endswith(output.usable_until, "T11:00:00Z")
    error_message = "The block must be usable until 30 minutes before its end."
  }
}

run "rolls_over_in_place" {
  variables {
    capacity_reservation_id = "cr-0f1b2c3d4e5f60718"
    instance_count          = 8
    subnet_id               = "subnet-0b1b2c3d4e5f60718"
  }

  assert {
    condition     = hpc_capacity_block_association.this.linked && hpc_capacity_block_association.this.availability_zone == "us-east-2b"
    error_message = "The group must be on the other block."
  }

  assert {
    condition     = hpc_queue.this.compute_node_group_ids == toset([output.compute_node_group_id])
    error_message = "The queue must still hold the group."
  }
}
