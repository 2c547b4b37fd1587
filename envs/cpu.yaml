# conda env create --file envs/cpu.yaml
# Conda brings Python and torch, at the version in constraints.txt. Pip brings the rest under it.
name: aleator-cpu
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu=2.13.0
  - pip:
      - --constraint constraints.txt
      - --editable ..
