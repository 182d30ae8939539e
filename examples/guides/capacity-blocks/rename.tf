moved {
  from = hpc_capacity_block_association.training
  to   = hpc_capacity_block_association.current
}
