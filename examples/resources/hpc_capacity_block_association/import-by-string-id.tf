import {
  to = hpc_capacity_block_association.training
  id = "research/training"
}
