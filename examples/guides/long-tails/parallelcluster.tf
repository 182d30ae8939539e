data "hpc_tail_analysis" "gpu" {
  jobs_file     = "${path.module}/jobs.txt"
  platform      = "parallelcluster"
  instance_type = "p5.48xlarge"
  boot_seconds  = 240
  candidates    = { idle_seconds = [] } # a new idle time would need a stopped fleet

  # With no advice the recommendation is only today's set-up, as far as the export shows it.
  checks = { "replay-uncalibrated" = "error", "export-too-small" = "error" }
}

data "hpc_slurm_policy" "gpu" {
  platform        = "parallelcluster"
  slurm_version   = "24.11"
  runtime_classes = data.hpc_tail_analysis.gpu.recommendation.policy.runtime_classes
}

locals {
  # Put install_script here. A new script gets a new address, so that the cluster runs it.
  script_url = "s3://example-bucket/policy-${sha256(data.hpc_slurm_policy.gpu.install_script)}.sh"
}

data "hpc_parallelcluster_config" "gpu" {
  configuration           = file("${path.module}/cluster.yaml")
  previous_configuration  = file("${path.module}/running.yaml") # what the cluster runs now
  parallelcluster_version = "3.14.2"

  queues             = data.hpc_tail_analysis.gpu.recommendation.queues
  policy_script_url  = local.script_url
  slurm_settings     = data.hpc_slurm_policy.gpu.slurm_settings
  partition_settings = data.hpc_slurm_policy.gpu.partition_settings
}

# Update the cluster with this, and then save it as running.yaml.
output "configuration" {
  value = data.hpc_parallelcluster_config.gpu.rendered
}
