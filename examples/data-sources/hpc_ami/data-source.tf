data "hpc_ami" "gpu" {
  instance_type   = "p5.48xlarge"
  slurm_version   = "25.11"
  released_before = "2026-12-01"
}

output "ami_id" {
  value = data.hpc_ami.gpu.id
}
