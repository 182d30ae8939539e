# The ids are those of the sandbox's ready-made account: see `make sandbox`.

terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

provider "hpc" {
  aws = { region = "us-east-2" }
}

variable "subnet_id" {
  description = "The nodes' subnet. The block is in us-east-2a, as this one is."
  type        = string
  default     = "subnet-0a1b2c3d4e5f60718"
}

variable "nodes" {
  description = "How many nodes to run. The block has 16."
  type        = number
  default     = 16
}

resource "hpc_compute_node_group" "training" {
  cluster                  = "research"
  name                     = "training"
  instance_types           = ["p5.48xlarge"]
  subnet_ids               = [var.subnet_id]
  ami_id                   = "ami-0d1b2c3d4e5f60718"
  security_group_ids       = ["sg-0a1b2c3d4e5f60718"]
  node_template            = { efa = true }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  purchase_option          = "CAPACITY_BLOCK"
  min_instance_count       = var.nodes
  max_instance_count       = var.nodes
}

resource "hpc_capacity_block_association" "training" {
  cluster                 = hpc_compute_node_group.training.cluster
  compute_node_group      = hpc_compute_node_group.training.name
  capacity_reservation_id = "cr-0b1b2c3d4e5f60718"
}

output "block" {
  description = "The block that the group is on."
  value = format("%s: %d x %s, usable until %s",
    hpc_capacity_block_association.training.state,
    hpc_capacity_block_association.training.instance_count,
    hpc_capacity_block_association.training.instance_type,
    hpc_capacity_block_association.training.usable_until,
  )
}
