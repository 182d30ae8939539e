resource "hpc_queue" "normal" {
  cluster                = hpc_compute_node_group.cfd.cluster
  name                   = "normal"
  compute_node_group_ids = [hpc_compute_node_group.cfd.id]

  slurm_settings = {
    Default = "YES"
    MaxTime = "2-00:00:00"
  }
}
