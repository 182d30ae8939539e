# CLUSTER/GROUP, with names or ids, or the group's ARN.
terraform import hpc_capacity_block_association.training research/training
