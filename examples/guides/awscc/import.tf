import {
  to = hpc_compute_node_group.solver
  id = "research/solver"
}
