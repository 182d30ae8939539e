import {
  to = hpc_spot_nodearray.batch
  identity = {
    cluster = "research"
    name    = "spot"
  }
}
