Region: us-east-2
Image:
  Os: alinux2023
HeadNode:
  InstanceType: m7i.xlarge
  Networking:
    SubnetId: subnet-0a1b2c3d4e5f60718
Scheduling:
  Scheduler: slurm
  ScalingStrategy: best-effort # from the days of one-node jobs
  SlurmQueues:
    - Name: mpi
      Networking:
        SubnetIds:
          - subnet-0a1b2c3d4e5f60718
        PlacementGroup:
          Enabled: true
      ComputeResources:
        - Name: hpc7a
          InstanceType: hpc7a.96xlarge
          MaxCount: 16
          Efa:
            Enabled: true
