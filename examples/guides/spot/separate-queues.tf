resource "hpc_spot_nodearray" "steady" {
  cluster          = "research"
  cluster_template = sensitive(file("${path.module}/slurm.txt"))

  name          = "steady"
  extends       = ["htc"]
  machine_types = ["Standard_F72s_v2"]
  interruptible = false
  max_count     = 4
}

resource "hpc_spot_nodearray" "cheap" {
  cluster          = "research"
  cluster_template = sensitive(file("${path.module}/slurm.txt"))

  name          = "cheap"
  extends       = ["htc"]
  machine_types = ["Standard_F72s_v2"]
  max_count     = 50
  workload      = { max_job_minutes = 45, has_deadline = true }
}
