data "hpc_spot_sizes" "batch" {
  region               = "westus2"
  min_cores            = 16
  max_eviction_percent = 10
  limit                = 3
}

output "cheapest" {
  value = [
    for size in data.hpc_spot_sizes.batch.sizes :
    "${size.name}: ${size.price_per_core} a core-hour"
  ]
}
