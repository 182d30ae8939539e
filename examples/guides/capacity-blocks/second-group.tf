resource "hpc_compute_node_group" "next" {
  cluster                  = "research"
  name                     = "training-2"
  instance_types           = ["p5.48xlarge"]
  subnet_ids               = ["subnet-0b1b2c3d4e5f60718"]
  ami_id                   = "ami-0d1b2c3d4e5f60718"
  security_group_ids       = ["sg-0a1b2c3d4e5f60718"]
  node_template            = { efa = true }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  purchase_option          = "CAPACITY_BLOCK"
  min_instance_count       = 8
  max_instance_count       = 8
}

resource "hpc_capacity_block_association" "next" {
  cluster                 = hpc_compute_node_group.next.cluster
  compute_node_group      = hpc_compute_node_group.next.name
  capacity_reservation_id = "cr-0f1b2c3d4e5f60718"
}

resource "hpc_queue" "training" {
  cluster = "research"
  name    = "training"

  compute_node_group_ids = [
    hpc_capacity_block_association.training.compute_node_group_id,
    hpc_capacity_block_association.next.compute_node_group_id,
  ]
}
