# Your cluster, for `snakemake --profile slurm`. Null leaves a choice to Slurm's defaults.
cluster:
  account: null
  partition: null
  gpu_partition: null
  # As in `sinfo -o %G`, such as a100.
  gpu_model: null

# False on a cluster without GPUs: no job asks for one, and networks train on CPUs.
gpus: true
