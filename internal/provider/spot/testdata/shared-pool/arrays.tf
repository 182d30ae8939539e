resource "hpc_spot_nodearray" "pool" {
  for_each = {
    pool-spot    = { interruptible = true, max_count = 50 }
    pool-regular = { interruptible = false, max_count = 4 }
  }

  cluster          = "research"
  cluster_template = file("${path.module}/slurm.txt")

  name          = each.key
  extends       = ["htc"]
  machine_types = ["Standard_F72s_v2", "Standard_F48s_v2"]
  interruptible = each.value.interruptible
  max_count     = each.value.max_count

  # Only dynamic arrays can share a partition, or have several sizes.
  partition     = "pool"
  configuration = { "slurm.dynamic_feature" = "pool" }
}

resource "hpc_spot_nodearray" "other" {
  for_each = toset(["gridengine", "pbspro"])

  cluster          = "research"
  cluster_template = file("${path.module}/slurm.txt")

  name          = each.key
  scheduler     = each.key
  extends       = ["htc"]
  machine_types = ["Standard_F2s_v2"]
  max_count     = 5
  checks        = { "nodearray-base" = "off" }
}
