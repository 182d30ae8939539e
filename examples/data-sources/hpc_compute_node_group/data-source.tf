data "hpc_compute_node_group" "solver" {
  cluster = "research"
  name    = "solver"
}

output "cores_per_socket" {
  value = data.hpc_compute_node_group.solver.topology.cores_per_socket
}
