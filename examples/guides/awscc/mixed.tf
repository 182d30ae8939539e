resource "awscc_pcs_compute_node_group" "solver" {
  cluster_id               = "research"
  name                     = "solver"
  instance_configs         = [{ instance_type = "hpc7a.96xlarge" }]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  custom_launch_template   = { template_id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  scaling_configuration    = { min_instance_count = 0, max_instance_count = 8 }

  lifecycle {
    ignore_changes = [tags, slurm_configuration]
  }
}

resource "hpc_slurm_custom_settings" "solver" {
  cluster            = "research"
  compute_node_group = awscc_pcs_compute_node_group.solver.compute_node_group_id

  # The provider cannot see awscc's plan. These two let the first plan check the settings.
  slurm_version  = "25.11"
  instance_types = awscc_pcs_compute_node_group.solver.instance_configs[*].instance_type

  settings = { Sockets = 24, Parameters = "l3cache_as_socket" }
}
