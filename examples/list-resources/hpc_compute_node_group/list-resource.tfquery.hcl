list "hpc_compute_node_group" "research" {
  provider = hpc

  config {
    cluster = "research"
  }
}
