data "hpc_queue" "solve" {
  cluster = "research"
  name    = "solve"
}

output "group_ids" {
  value = data.hpc_queue.solve.compute_node_group_ids
}
