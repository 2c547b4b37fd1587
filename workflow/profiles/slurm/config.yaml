# snakemake --profile slurm. Your account, partitions and GPU type go in config/cluster.yaml.
executor: slurm
jobs: 100
# Downloads and the other light steps run on the login node, this many at a time.
local-cores: 2
# Each retry doubles the memory and the time asked for.
retries: 2
latency-wait: 60
# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
