resource "hpc_spot_nodearray" "batch" {
  cluster          = "research"
  cluster_template = file("${path.module}/slurm.txt") # the text that the cluster was imported from

  name          = "spot"
  scheduler     = "slurm"
  extends       = ["nodearraybase"]
  machine_types = ["Standard_F72s_v2"]
  image_name    = "cycle.image.ubuntu22"
  max_price     = 0.2 # US dollars an hour
  max_count     = 50

  attributes = { "Tags.team" = "genomics" }
  workload   = { max_job_minutes = 30, retry_safe = true }
}
