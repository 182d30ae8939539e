data "hpc_parallelcluster_config" "main" {
  configuration           = file("${path.module}/cluster.yaml")
  parallelcluster_version = "3.11.1"
  scaledown_idle_minutes  = 5
}

# For cluster_configuration in AWS's ParallelCluster provider, or for the pcluster CLI.
output "configuration" {
  value = data.hpc_parallelcluster_config.main.rendered
}

output "changes" {
  value = data.hpc_parallelcluster_config.main.changes
}
