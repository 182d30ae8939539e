# For a node group that the console, awscc or another configuration made.
resource "hpc_slurm_custom_settings" "solver" {
  cluster            = "research"
  compute_node_group = "solver"

  settings = {
    Sockets    = 24
    Parameters = "l3cache_as_socket"
  }
}
