data "hpc_cluster_audit" "research" {
  cluster = "research"
}

check "cluster" {
  assert {
    condition     = length(data.hpc_cluster_audit.research.findings) == 0
    error_message = join("\n\n", [for f in data.hpc_cluster_audit.research.findings : "${f.summary}\n${f.detail}"])
  }
}
