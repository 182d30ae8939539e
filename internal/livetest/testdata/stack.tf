# No node starts: every minimum is 0, and no job is submitted.

terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

variable "account" {
  type = map(string)
}

variable "name" {
  type = string
}

variable "changed" {
  description = "Whether each resource has its second set of values."
  type        = bool
}

provider "hpc" {
  aws = {
    region = var.account.region
    # The sweeper goes by this tag.
    default_tags = { hpc-testacc = var.name }
  }
  checks = { "slurm-end-of-life" = "off" }
}

resource "hpc_cluster" "test" {
  name                    = var.name
  size                    = "SMALL"
  slurm_version           = var.account.slurm_version
  subnet_id               = var.account.subnet_id
  security_group_ids      = [var.account.security_group_id]
  scale_down_idle_seconds = var.changed ? 300 : null
}

resource "hpc_compute_node_group" "cpu" {
  cluster                  = hpc_cluster.test.name
  name                     = "cpu"
  instance_types           = [var.account.instance_type]
  subnet_ids               = [var.account.subnet_id]
  launch_template          = { id = var.account.template_id, version = var.account.template_version }
  iam_instance_profile_arn = var.account.profile_arn
  max_instance_count       = var.changed ? 2 : 1
  tags                     = var.changed ? { note = "changed" } : null
}

resource "hpc_slurm_custom_settings" "cpu" {
  cluster            = hpc_compute_node_group.cpu.cluster
  compute_node_group = hpc_compute_node_group.cpu.name
  settings           = var.changed ? { Weight = 20 } : { Weight = 10, Features = "testacc" }
}

resource "hpc_queue" "batch" {
  cluster                = hpc_cluster.test.name
  name                   = "batch"
  compute_node_group_ids = [hpc_compute_node_group.cpu.id]
  slurm_settings         = var.changed ? { MaxTime = "60" } : null
}
