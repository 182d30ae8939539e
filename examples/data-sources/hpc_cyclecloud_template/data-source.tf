data "hpc_cyclecloud_template" "research" {
  template = file("${path.module}/slurm.txt")

  sections = [<<-EOT
    [[nodearray spot]]
    Extends = htc
    Interruptible = true
    MaxPrice = -1

        [[[configuration]]]
        slurm.partition = spot
    EOT
  ]
}

# terraform output -raw template > with-spot.txt
output "template" {
  value = data.hpc_cyclecloud_template.research.rendered
}
