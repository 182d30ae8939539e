import {
  to = hpc_spot_nodearray.batch
  id = "research,spot"
}
