import {
  to = hpc_compute_node_group.cfd
  id = "research/cfd"
}
