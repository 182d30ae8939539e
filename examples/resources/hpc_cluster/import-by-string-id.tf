import {
  to = hpc_cluster.main
  id = "physics"
}
