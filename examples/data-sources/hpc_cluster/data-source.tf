data "hpc_cluster" "research" {
  name = "research"
}

output "controller_address" {
  value = one([for endpoint in data.hpc_cluster.research.endpoints : endpoint.private_ip_address if endpoint.type == "SLURMCTLD"])
}
