list "hpc_queue" "research" {
  provider = hpc

  config {
    cluster = "research"
  }
}
