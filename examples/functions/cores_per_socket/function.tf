output "cores_per_l3_socket" {
  value = provider::hpc::cores_per_socket("hpc7a.96xlarge", 24) # 8
}
