Region: us-east-2
Image:
  Os: ubuntu2204
HeadNode:
  InstanceType: m7i.xlarge
  Networking: { SubnetId: subnet-0a1b2c3d4e5f60718 }
  CustomActions:
    OnNodeStart:
      Script: s3://example-bucket/hpc-policy/install.sh # the policy's install_script
Scheduling:
  Scheduler: slurm
  ScalingStrategy: best-effort # from the days of one-node jobs
  SlurmQueues:
    - Name: gpu
      Networking: { SubnetIds: [subnet-0a1b2c3d4e5f60718] }
      ComputeResources:
        - { Name: p5, InstanceType: p5.48xlarge, MaxCount: 16 }
