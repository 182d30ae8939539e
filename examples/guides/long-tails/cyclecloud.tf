data "hpc_tail_analysis" "cfd" {
  jobs_file     = "${path.module}/cfd-jobs.txt"
  instance_type = "Standard_HB120rs_v3"
  idle_seconds  = 300 # CycleCloud's SuspendTime
  boot_seconds  = 240

  # With no advice the recommendation is only today's set-up, as far as the export shows it.
  checks = { "replay-uncalibrated" = "error", "export-too-small" = "error" }
}

resource "hpc_spot_nodearray" "cfd" {
  for_each = data.hpc_tail_analysis.cfd.recommendation.nodearrays

  cluster          = "research"
  cluster_template = file("${path.module}/slurm.txt")
  extends          = ["htc"]

  name          = each.value.name
  partition     = each.value.partition
  machine_types = each.value.machine_types
  max_count     = each.value.max_count
  interruptible = each.value.interruptible
}

data "hpc_slurm_policy" "cfd" {
  platform        = "cyclecloud"
  slurm_version   = "25.05"
  runtime_classes = data.hpc_tail_analysis.cfd.recommendation.policy.runtime_classes
}

# Run the policy's install_script on the scheduler node, and then add this to /etc/slurm/site_specific.conf.
output "slurm_conf" {
  value = join("\n", concat(
    [for name, value in data.hpc_slurm_policy.cfd.slurm_settings : "${name}=${value}"],
    ["SuspendTime=${data.hpc_tail_analysis.cfd.recommendation.cluster.scale_down_idle_seconds}"],
  ))
}
