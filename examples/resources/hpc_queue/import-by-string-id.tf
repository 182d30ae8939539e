import {
  to = hpc_queue.normal
  id = "research/normal"
}
