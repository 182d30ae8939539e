# CLUSTER/GROUP, with names or ids, or the group's ARN.
terraform import hpc_compute_node_group.cfd research/cfd
