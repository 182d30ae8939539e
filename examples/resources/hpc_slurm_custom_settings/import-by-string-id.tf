import {
  to = hpc_slurm_custom_settings.solver
  id = "research/solver"
}
