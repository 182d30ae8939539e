resource "hpc_cluster" "main" {
  name               = "physics"
  size               = "MEDIUM"
  slurm_version      = "26.05"
  subnet_id          = "subnet-0a1b2c3d4e5f60718"
  security_group_ids = ["sg-0a1b2c3d4e5f60718"]

  accounting        = { mode = "STANDARD", default_purge_time_in_days = 365 }
  slurm_settings    = { SelectTypeParameters = "CR_Core_Memory" }
  slurmdbd_settings = { PurgeStepAfter = "3months" }
  cgroup_settings   = { ConstrainRAMSpace = "yes" }
}
