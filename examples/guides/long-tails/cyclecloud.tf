data "hpc_tail_analysis" "gpu" {
  jobs_file     = "${path.module}/jobs.txt"
  instance_type = "Standard_ND96asr_v4"
  node          = { memory_mib = 0 } # this cluster does not schedule by memory
  idle_seconds  = 300                # CycleCloud's SuspendTime
  boot_seconds  = 240
}

resource "hpc_spot_nodearray" "gpu" {
  for_each = data.hpc_tail_analysis.gpu.recommendation.nodearrays

  cluster          = "research"
  cluster_template = file("${path.module}/slurm.txt")
  extends          = ["htc"]

  name          = each.value.name
  partition     = each.value.partition
  machine_types = each.value.machine_types
  max_count     = each.value.max_count
  interruptible = each.value.interruptible
}

data "hpc_slurm_policy" "gpu" {
  platform        = "cyclecloud"
  slurm_version   = "25.05"
  runtime_classes = data.hpc_tail_analysis.gpu.recommendation.policy.runtime_classes
}

# Run the policy's install_script on the scheduler node, and then add this to /etc/slurm/site_specific.conf.
output "slurm_conf" {
  value = join("\n", concat(
    [for name, value in data.hpc_slurm_policy.gpu.slurm_settings : "${name}=${value}"],
    ["SuspendTime=${data.hpc_tail_analysis.gpu.recommendation.cluster.scale_down_idle_seconds}"],
  ))
}
