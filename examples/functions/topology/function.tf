# On 26.05, with no settings, each NUMA domain is a socket.
output "default_sockets" {
  value = provider::hpc::topology(["hpc6a.48xlarge"], "26.05", {}).sockets # 4
}

output "l3_cores" {
  value = provider::hpc::topology(
    ["hpc6a.48xlarge"], "25.11", { Sockets = 12, Parameters = "l3cache_as_socket" }
  ).cores_per_socket # 8
}
