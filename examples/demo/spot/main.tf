# The cluster is the sandbox's ready-made one: see `make sandbox`.

terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

variable "machine_types" {
  description = "The VM sizes of the Spot array."
  type        = list(string)
  default     = ["Standard_F72s_v2"]
}

variable "max_price" {
  description = "The most to pay for one VM, in US dollars an hour."
  type        = number
  default     = 0.2
}

variable "htc_max_count" {
  description = "What this copy of the template says of another array. The cluster has 100."
  type        = number
  default     = 100
}

resource "hpc_spot_nodearray" "batch" {
  cluster = "research"
  cluster_template = sensitive(replace(
    file("${path.module}/../../modules/spot-pool/tests/slurm.txt"),
    "MaxCount = 100", "MaxCount = ${var.htc_max_count}",
  ))

  name          = "spot"
  extends       = ["htc"]
  machine_types = var.machine_types
  max_price     = var.max_price
  max_count     = 50
}

data "hpc_spot_sizes" "large" {
  region    = "westus2"
  min_cores = 16
  limit     = 3
}

output "cheapest" {
  description = "The cheapest sizes per core, at the sandbox's made-up prices."
  value = [
    for size in data.hpc_spot_sizes.large.sizes :
    format("%s: $%.4f a core-hour, %s%% evicted", size.name, size.price_per_core, coalesce(size.eviction_band, "?"))
  ]
}
