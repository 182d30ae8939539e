terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

provider "hpc" {
  aws = { region = "us-east-2" }
}

locals {
  subnet_id         = "subnet-0a1b2c3d4e5f60718"
  security_group_id = "sg-0a1b2c3d4e5f60718"
  launch_template   = { id = "lt-0a1b2c3d4e5f60718", version = "1" }
  instance_profile  = "arn:aws:iam::123456789012:instance-profile/node"
}

resource "hpc_cluster" "main" {
  name               = "first"
  size               = "SMALL"
  slurm_version      = "26.05"
  subnet_id          = local.subnet_id
  security_group_ids = [local.security_group_id]
}

resource "hpc_compute_node_group" "compute" {
  cluster                  = hpc_cluster.main.name
  name                     = "compute"
  instance_types           = ["c7i.4xlarge"]
  subnet_ids               = [local.subnet_id]
  launch_template          = local.launch_template
  iam_instance_profile_arn = local.instance_profile
  max_instance_count       = 4
}

resource "hpc_queue" "normal" {
  cluster                = hpc_cluster.main.name
  name                   = "normal"
  compute_node_group_ids = [hpc_compute_node_group.compute.id]
  slurm_settings         = { Default = "YES" }
}
