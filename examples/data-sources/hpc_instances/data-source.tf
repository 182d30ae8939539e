data "hpc_instances" "solver" {
  cluster            = "research"
  compute_node_group = "solver"
}

output "addresses" {
  value = data.hpc_instances.solver.instances[*].address
}
