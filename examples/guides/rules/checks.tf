provider "hpc" {
  checks = {
    "block-family"      = "warning" # let a family through that the provider does not list
    "change-kills-jobs" = "error"
    "slurm-end-of-life" = "off"
  }
}
