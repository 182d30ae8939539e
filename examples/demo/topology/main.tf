# The ids are those of the sandbox's ready-made account: see `make sandbox`.

terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

provider "hpc" {
  aws = { region = "us-east-2" }
}

variable "sockets" {
  description = "The sockets that Slurm sees. hpc7a.96xlarge has 24 L3 caches of 8 cores each."
  type        = number
  default     = 24
}

resource "hpc_compute_node_group" "cfd" {
  cluster                  = "research"
  name                     = "cfd"
  instance_types           = ["hpc7a.96xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 16

  slurm_settings = {
    Sockets    = var.sockets
    Parameters = "l3cache_as_socket"
  }
}

output "layout" {
  description = "What Slurm is told about each node."
  value       = "${hpc_compute_node_group.cfd.topology.sockets} sockets x ${hpc_compute_node_group.cfd.topology.cores_per_socket} cores"
}
