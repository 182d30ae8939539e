import {
  to = hpc_compute_node_group.cfd
  identity = {
    arn = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567/computenodegroup/pcs_def1234567"
  }
}
