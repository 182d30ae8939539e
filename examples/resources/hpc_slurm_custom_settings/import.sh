# CLUSTER/GROUP, CLUSTER/queue/QUEUE or CLUSTER, with names or ids, or that object's ARN.
terraform import hpc_slurm_custom_settings.solver research/solver
