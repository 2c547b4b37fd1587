# conda env create --file envs/cuda.yaml
# Conda brings Python and torch, at the version in constraints.txt. Pip brings the rest under it.
name: aleator-cuda
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pytorch-gpu=2.13.0
  - pip:
      - --constraint constraints.txt
      - --editable ..
