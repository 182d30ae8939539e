resource "hpc_slurm_custom_settings" "queue" {
  cluster  = "research"
  queue    = "solve"
  settings = { MaxTime = "12:00:00" }
}

resource "hpc_slurm_custom_settings" "cluster" {
  cluster         = "research"
  settings        = { SelectTypeParameters = "CR_Core_Memory" }
  cgroup_settings = { ConstrainRAMSpace = "yes" }
}
