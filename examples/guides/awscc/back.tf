removed {
  from = hpc_compute_node_group.solver

  lifecycle {
    destroy = false
  }
}

import {
  to = awscc_pcs_compute_node_group.solver
  id = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567/computenodegroup/pcs_def1234567"
}
