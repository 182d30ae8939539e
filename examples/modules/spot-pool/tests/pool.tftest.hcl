# Run with: hpc-sandbox -- terraform test

variables {
  cluster        = "research"
  name           = "batch"
  machine_types  = ["Standard_F72s_v2"]
  image_name     = "cycle.image.ubuntu22"
  spot_max_count = 20
}

run "spot_alone_by_default" {
  command = plan

  variables {
    cluster_template = file("tests/slurm.txt")
  }

  assert {
    condition     = output.regular_queue == null && output.spot_queue == "batch-spot"
    error_message = "Nothing may run at the full price unless it is asked for."
  }

  assert {
    condition     = strcontains(output.template_sections["batch-spot"], "MaxPrice = -1\n")
    error_message = "Without a cap, the array must never be evicted on price."
  }
}

run "name_makes_host_names" {
  command = plan

  variables {
    cluster_template = file("tests/slurm.txt")
    name             = "Batch_1"
  }

  expect_failures = [var.name]
}

run "separate_queues" {
  variables {
    cluster_template  = file("tests/slurm.txt")
    regular_max_count = 2
    spot_max_price    = 0.25
  }

  assert {
    condition     = output.spot_queue == "batch-spot" && output.regular_queue == "batch-regular"
    error_message = "Each array must have its own queue."
  }

  assert {
    condition     = strcontains(output.template_sections["batch-regular"], "Interruptible = false")
    error_message = "The regular array must not be Spot."
  }
}

run "one_queue" {
  variables {
    cluster_template  = file("tests/slurm.txt")
    regular_max_count = 2
    shared_queue      = true
  }

  assert {
    condition     = output.spot_queue == "batch,batch-regular" && output.regular_queue == output.spot_queue
    error_message = "One value for sbatch -p must reach both arrays."
  }

  assert {
    condition     = strcontains(output.template_sections["batch-regular"], "slurm.partition = batch-regular\n")
    error_message = "In one partition, Slurm's autoscaler would start every node in the same array."
  }
}
