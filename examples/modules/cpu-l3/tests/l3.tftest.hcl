# Run with: hpc-sandbox -- terraform test

variables {
  cluster                  = "research"
  name                     = "cfd"
  instance_type            = "hpc7a.96xlarge"
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 16
}

run "needs_the_l3_count" {
  command = plan

  variables {
    instance_type = "p5.48xlarge"
  }

  expect_failures = [data.hpc_instance_type.this]
}

run "keeps_the_layout_to_itself" {
  command = plan

  variables {
    node_settings = { sockets = 2 }
  }

  expect_failures = [var.node_settings]
}

run "one_socket_for_each_l3_cache" {
  assert {
    condition     = output.topology.sockets == 24 && output.topology.cores_per_socket == 8 && output.topology.socket_kind == "l3cache"
    error_message = "hpc7a.96xlarge must have 24 sockets of 8 cores."
  }
}

run "another_type_keeps_the_queue" {
  variables {
    instance_type = "hpc6a.48xlarge"
  }

  assert {
    condition     = output.topology.sockets == 12 && output.topology.cores_per_socket == 8
    error_message = "hpc6a.48xlarge must have 12 sockets of 8 cores."
  }

  assert {
    condition     = hpc_queue.this.compute_node_group_ids == toset([output.compute_node_group_id])
    error_message = "The queue must hold the new group alone."
  }
}

run "moves_to_a_written_template" {
  variables {
    instance_type      = "hpc6a.48xlarge"
    launch_template    = null
    node_template      = { efa = true }
    ami_id             = "ami-0e1b2c3d4e5f60718"
    security_group_ids = ["sg-0a1b2c3d4e5f60718"]

    # OpenTofu 1.11 cannot read an earlier run in this run's condition.
    earlier_group_id = run.another_type_keeps_the_queue.compute_node_group_id
  }

  assert {
    condition     = output.compute_node_group_id == var.earlier_group_id
    error_message = "The group must stay."
  }

  assert {
    condition     = one(hpc_compute_node_group.this.node_template.network_interfaces).interface_type == "efa"
    error_message = "hpc6a.48xlarge must get its one EFA."
  }
}
