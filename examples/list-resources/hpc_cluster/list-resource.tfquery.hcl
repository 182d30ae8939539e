list "hpc_cluster" "all" {
  provider = hpc
}
