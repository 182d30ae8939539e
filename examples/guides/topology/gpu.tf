resource "hpc_compute_node_group" "gpu" {
  cluster                  = "research" # Slurm 25.11
  name                     = "gpu"
  instance_types           = ["p4d.24xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 2

  slurm_settings = { Sockets = 2, Parameters = "numa_node_as_socket" }
  gres           = [{ AutoDetect = "nvml" }]
}
