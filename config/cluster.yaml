# Your cluster, for `snakemake --profile slurm`. Null leaves a choice to Slurm's defaults.
cluster:
  account: null
  partition: null
  gpu_partition: null
  # As in `sinfo -o %G`, such as a100.
  gpu_model: null
  # gres, for a site that takes only --gres=gpu:1 and not --gpus=1.
  gpu_flag: gpus
  # No job asks for longer. At most the limit of your partitions: `sinfo -o "%P %l"`.
  max_minutes: 1440
  qos: null
  gpu_qos: null
  constraint: null
  gpu_constraint: null
  # More for sbatch, such as [--reservation=course]. GPU jobs get both lists.
  options: []
  gpu_options: []

# False on a cluster without GPUs: no job asks for one, and networks train on CPUs.
gpus: true
