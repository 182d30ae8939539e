# CLUSTER/QUEUE, with names or ids, or the queue's ARN.
terraform import hpc_queue.normal research/normal
