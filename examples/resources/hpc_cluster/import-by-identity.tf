import {
  to = hpc_cluster.main
  identity = {
    arn = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567"
  }
}
