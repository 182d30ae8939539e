provider "hpc" {
  hardware = {
    # Take the figures from lscpu on one of your own nodes.
    "p5e.48xlarge" = { sockets = 2, numa_nodes = 2 }
  }
}
