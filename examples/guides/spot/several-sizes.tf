resource "hpc_spot_nodearray" "flexible" {
  cluster          = "research"
  cluster_template = sensitive(file("${path.module}/slurm.txt"))

  name          = "flexible"
  extends       = ["htc"]
  machine_types = ["Standard_F72s_v2", "Standard_F48s_v2"]
  max_count     = 5

  # Several sizes need a dynamic partition, with a feature that no other array has.
  configuration = { "slurm.dynamic_feature" = "flexible" }
}

output "declare_nodes" {
  value = [for size in hpc_spot_nodearray.flexible.slurm_nodes : size.scontrol_create]
}
