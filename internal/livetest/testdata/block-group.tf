
resource "hpc_compute_node_group" "gpu" {
  cluster                  = hpc_cluster.test.name
  name                     = "gpu"
  instance_types           = [var.account.block_instance_type]
  subnet_ids               = [var.account.block_subnet_id]
  launch_template          = { id = var.account.template_id, version = var.account.template_version }
  iam_instance_profile_arn = var.account.profile_arn
  purchase_option          = "CAPACITY_BLOCK"
  max_instance_count       = 1
}
