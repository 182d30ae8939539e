resource "hpc_cluster" "main" {
  name               = "physics"
  size               = "MEDIUM"
  slurm_version      = "25.11" # raise this to "26.05"
  subnet_id          = "subnet-0a1b2c3d4e5f60718"
  security_group_ids = ["sg-0a1b2c3d4e5f60718"]
}

resource "hpc_compute_node_group" "mpi" {
  cluster       = hpc_cluster.main.name
  slurm_version = hpc_cluster.main.slurm_version

  name                     = "mpi"
  instance_types           = ["hpc6a.48xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 8
}
