
resource "hpc_capacity_block_association" "gpu" {
  cluster                 = hpc_compute_node_group.gpu.cluster
  compute_node_group      = hpc_compute_node_group.gpu.name
  capacity_reservation_id = var.account.block_id
}
