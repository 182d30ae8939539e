output "spot_queue" {
  description = "The queue of the Spot nodes."
  value       = hpc_spot_nodearray.spot.partition
}

output "regular_queue" {
  description = "The queue of the regular nodes, or null if there are none."
  value       = one(hpc_spot_nodearray.regular[*].partition)
}

output "template_sections" {
  description = "The text that each array adds to the template, by name."
  value       = { for array in concat([hpc_spot_nodearray.spot], hpc_spot_nodearray.regular) : array.name => array.template_section }
}
