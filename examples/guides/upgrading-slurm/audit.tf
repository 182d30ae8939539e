data "hpc_cluster_audit" "next" {
  cluster       = "physics"
  slurm_version = "26.05"
}

output "findings" {
  value = data.hpc_cluster_audit.next.findings[*].summary
}

output "topology" {
  value = data.hpc_cluster_audit.next.topology
}
