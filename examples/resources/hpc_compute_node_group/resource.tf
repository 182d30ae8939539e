resource "hpc_compute_node_group" "cfd" {
  cluster                  = "research"
  name                     = "cfd"
  instance_types           = ["hpc7a.96xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 16

  # One socket for each L3 cache. The plan shows topology.cores_per_socket = 8.
  slurm_settings = {
    Sockets    = 24
    Parameters = "l3cache_as_socket"
  }
}
