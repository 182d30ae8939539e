resource "hpc_queue" "training" {
  cluster = "research"
  name    = "training"

  # Through the association, so that the group joins the queue with its block.
  compute_node_group_ids = [hpc_capacity_block_association.training.compute_node_group_id]
}
