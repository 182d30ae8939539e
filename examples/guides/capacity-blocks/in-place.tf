resource "hpc_compute_node_group" "training" {
  cluster                  = "research"
  name                     = "training"
  instance_types           = ["p5.48xlarge"]
  subnet_ids               = ["subnet-0b1b2c3d4e5f60718"] # the next block's zone
  ami_id                   = "ami-0d1b2c3d4e5f60718"
  security_group_ids       = ["sg-0a1b2c3d4e5f60718"]
  node_template            = { efa = true }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  purchase_option          = "CAPACITY_BLOCK"
  min_instance_count       = 8
  max_instance_count       = 8
}

resource "hpc_capacity_block_association" "training" {
  cluster                 = hpc_compute_node_group.training.cluster
  compute_node_group      = hpc_compute_node_group.training.name
  capacity_reservation_id = "cr-0f1b2c3d4e5f60718"
}
