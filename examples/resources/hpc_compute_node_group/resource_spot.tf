# A Spot group that can be replaced while a queue holds it.
resource "hpc_compute_node_group" "batch" {
  cluster                  = "research"
  name_prefix              = "batch-"
  instance_types           = ["c6i.4xlarge", "c7i.4xlarge"]
  subnet_ids               = ["subnet-0a1b2c3d4e5f60718"]
  launch_template          = { id = "lt-0a1b2c3d4e5f60718", version = "3" }
  iam_instance_profile_arn = "arn:aws:iam::123456789012:instance-profile/node"
  purchase_option          = "SPOT"
  max_instance_count       = 100
  scale_down_idle_seconds  = 120

  lifecycle_actions = {
    node_bootstrapped = [{
      name            = "mount-scratch"
      script_location = "s3://example-bucket/mount-scratch.sh"
      arguments       = ["/scratch"]
    }]
  }

  lifecycle {
    create_before_destroy = true
  }
}
