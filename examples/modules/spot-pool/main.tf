locals {
  # Slurm disables a static partition that has several sizes or several arrays.
  dynamic = var.scheduler == "slurm" && (var.shared_queue || length(var.machine_types) > 1)

  halves = {
    for half in ["spot", "regular"] : half => {
      name  = "${var.name}-${half}"
      queue = var.shared_queue ? var.name : "${var.name}-${half}"
    }
  }
}

resource "hpc_spot_nodearray" "regular" {
  count = var.regular_max_count > 0 ? 1 : 0

  cluster          = var.cluster
  cluster_template = var.cluster_template
  scheduler        = var.scheduler
  extends          = var.extends
  machine_types    = var.machine_types
  image_name       = var.image_name

  name          = local.halves.regular.name
  partition     = local.halves.regular.queue
  configuration = local.dynamic ? { "slurm.dynamic_feature" = local.halves.regular.queue } : null
  interruptible = false
  max_count     = var.regular_max_count
}

resource "hpc_spot_nodearray" "spot" {
  cluster          = var.cluster
  cluster_template = var.cluster_template
  scheduler        = var.scheduler
  extends          = var.extends
  machine_types    = var.machine_types
  image_name       = var.image_name

  name          = local.halves.spot.name
  partition     = local.halves.spot.queue
  configuration = local.dynamic ? { "slurm.dynamic_feature" = local.halves.spot.queue } : null
  max_count     = var.spot_max_count
  max_price     = var.spot_max_price
  workload      = var.workload

  # Planned second, so that the check of a deadline sees the regular array.
  depends_on = [hpc_spot_nodearray.regular]
}
