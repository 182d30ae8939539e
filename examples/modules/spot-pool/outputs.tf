output "spot_queue" {
  description = "The queue that reaches the Spot nodes. With shared_queue under Slurm it lists both partitions, for sbatch -p."
  value       = coalesce(local.joint, hpc_spot_nodearray.spot.partition)
}

output "regular_queue" {
  description = "The queue that reaches the regular nodes, or null if there are none. With shared_queue under Slurm it equals spot_queue."
  value       = one([for array in hpc_spot_nodearray.regular : coalesce(local.joint, array.partition)])
}

output "template_sections" {
  description = "The text that each array adds to the template, by name."
  value       = { for array in concat([hpc_spot_nodearray.spot], hpc_spot_nodearray.regular) : array.name => array.template_section }
}

output "slurm_nodes" {
  description = "What Slurm is told of each array's nodes, by array and VM size."
  value       = { for array in concat([hpc_spot_nodearray.spot], hpc_spot_nodearray.regular) : array.name => array.slurm_nodes }
}
