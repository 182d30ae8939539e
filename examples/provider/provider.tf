terraform {
  required_providers {
    hpc = { source = "hpc-tf/hpc" }
  }
}

provider "hpc" {
  aws = {
    region       = "us-east-2"
    default_tags = { team = "research" }
  }
}
