resource "hpc_spot_nodearray" "batch" {
  cluster             = "research"
  cluster_template    = file("slurm.txt")
  template_parameters = { MaxHPCNodes = 16 }

  name               = "spot"
  extends            = ["nodearraybase"]
  machine_types      = ["Standard_F72s_v2", "Standard_F48s_v2"]
  image_name         = "cycle.image.ubuntu22"
  subnet_id          = "hpc/main/spot"
  partition          = "batch"
  max_price          = 0.2
  max_count          = 50
  max_scale_set_size = 100
  attributes         = { "Tags.team" = "genomics", Zone = "1,2" }
  configuration      = { "slurm.dynamic_feature" = "batch" }
  workload           = { max_job_minutes = 30, retry_safe = true }
  checks             = { "spot-quota" = "error" }
  timeouts           = { delete = "1h" }
}
