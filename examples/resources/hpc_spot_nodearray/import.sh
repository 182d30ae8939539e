terraform import hpc_spot_nodearray.batch research,spot
