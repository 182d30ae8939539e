import {
  to = hpc_slurm_custom_settings.solver
  identity = {
    arn = "arn:aws:pcs:us-east-2:123456789012:cluster/pcs_abc1234567/computenodegroup/pcs_def1234567"
  }
}
