moved {
  from = awscc_pcs_compute_node_group.solver
  to   = hpc_compute_node_group.solver
}

resource "hpc_compute_node_group" "solver" {
  cluster                  = "research"
  name                     = "solver"
  instance_types           = ["hpc7a.96xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 8
}
