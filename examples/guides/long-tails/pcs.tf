locals {
  advice = data.hpc_tail_analysis.gpu.recommendation
}

resource "hpc_compute_node_group" "gpu" {
  for_each = local.advice.compute_node_groups

  cluster                  = "research"
  slurm_version            = "25.11"
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"

  name                    = each.value.name
  instance_types          = each.value.instance_types
  min_instance_count      = each.value.min_instance_count
  max_instance_count      = each.value.max_instance_count
  scale_down_idle_seconds = each.value.scale_down_idle_seconds
  slurm_settings          = each.value.slurm_settings
}

resource "hpc_queue" "gpu" {
  for_each = local.advice.queues

  cluster                = "research"
  name                   = each.value.name
  compute_node_group_ids = [for name in each.value.compute_node_groups : hpc_compute_node_group.gpu[name].id]
  slurm_settings         = each.value.slurm_settings
}

data "hpc_slurm_policy" "gpu" {
  platform        = "pcs"
  slurm_version   = "25.11"
  runtime_classes = local.advice.policy.runtime_classes
  consolidation   = local.advice.policy.consolidation
}
