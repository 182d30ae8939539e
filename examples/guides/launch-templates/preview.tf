resource "aws_launch_template" "gpu" {
  name     = "training"
  image_id = "ami-0a1b2c3d4e5f60718"

  dynamic "network_interfaces" {
    for_each = provider::hpc::efa_interfaces("p5.48xlarge")
    content {
      network_card_index = network_interfaces.value.network_card_index
      device_index       = network_interfaces.value.device_index
      interface_type     = network_interfaces.value.interface_type
      security_groups    = ["sg-0a1b2c3d4e5f60718"]
    }
  }
}

resource "hpc_compute_node_group" "gpu" {
  cluster                  = "research"
  name                     = "gpu"
  instance_types           = ["p5.48xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  max_instance_count       = 16

  launch_template         = { id = aws_launch_template.gpu.id, version = aws_launch_template.gpu.latest_version }
  launch_template_preview = aws_launch_template.gpu
}
