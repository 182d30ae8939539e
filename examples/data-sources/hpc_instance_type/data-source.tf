data "hpc_instance_type" "cfd" {
  instance_type = "hpc7a.96xlarge"
}

output "cores_per_l3_cache" {
  value = data.hpc_instance_type.cfd.cores / data.hpc_instance_type.cfd.l3_domains # 8
}
