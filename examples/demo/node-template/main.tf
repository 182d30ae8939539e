# The ids are those of the sandbox's ready-made account: see `make sandbox`.

terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

provider "hpc" {
  aws = { region = "us-east-2" }
}

variable "hand_written" {
  description = "Whether to use a template that was written for p5.48xlarge, with each device index equal to its card's."
  type        = bool
  default     = false
}

data "hpc_ami" "gpu" {
  instance_type = "p5.48xlarge"
  slurm_version = "25.11"
}

resource "hpc_compute_node_group" "gpu" {
  cluster                  = "research"
  name                     = "gpu"
  instance_types           = ["p5.48xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  ami_id                   = data.hpc_ami.gpu.id
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 16

  launch_template    = var.hand_written ? { id = "lt-0d1b2c3d4e5f60718", version = "1" } : null
  node_template      = var.hand_written ? null : { efa = true, root_volume_gib = 300 }
  security_group_ids = var.hand_written ? null : ["sg-0a1b2c3d4e5f60718"]
}

output "efas" {
  description = "How many EFA interfaces each node gets."
  value       = try(length(hpc_compute_node_group.gpu.node_template.network_interfaces), null)
}
