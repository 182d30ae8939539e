provider "hpc" {
  checks = {
    "delete-kills-jobs"     = "error"
    "change-starts-billing" = "error"
    "change-loses-data"     = "error"
  }
}
