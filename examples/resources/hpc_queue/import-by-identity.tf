import {
  to = hpc_queue.normal
  identity = {
    arn = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567/queue/pcs_ghi1234567"
  }
}
