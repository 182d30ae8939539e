locals {
  # Slurm disables a static partition that has several sizes.
  dynamic = var.scheduler == "slurm" && length(var.machine_types) > 1

  # Slurm's autoscaler serves a partition from one array only, so there a shared queue is two partitions
  # that a job names together. OpenPBS and Grid Engine know an array by its name alone.
  shares = {
    spot    = var.shared_queue && !contains(["pbspro", "gridengine"], var.scheduler)
    regular = var.shared_queue && contains(["lsf", "htcondor"], var.scheduler)
  }

  halves = {
    for half in ["spot", "regular"] : half => {
      name  = "${var.name}-${half}"
      queue = local.shares[half] ? var.name : "${var.name}-${half}"
    }
  }

  queues = [for array in concat([hpc_spot_nodearray.spot], hpc_spot_nodearray.regular) : array.partition]
  joint  = var.shared_queue && var.scheduler == "slurm" ? join(",", local.queues) : null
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
