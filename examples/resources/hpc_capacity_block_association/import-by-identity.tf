import {
  to = hpc_capacity_block_association.training
  identity = {
    arn = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567/computenodegroup/pcs_def1234567"
  }
}
