# The cluster's name, id or ARN.
terraform import hpc_cluster.main physics
