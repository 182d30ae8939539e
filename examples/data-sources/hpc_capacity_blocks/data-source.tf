data "hpc_capacity_blocks" "h100" {
  instance_type = "p5.48xlarge"
}

output "blocks" {
  value = {
    for block in data.hpc_capacity_blocks.h100.blocks :
    block.id => "${block.availability_zone}, from ${block.start_time} until ${block.usable_until}"
  }
}
