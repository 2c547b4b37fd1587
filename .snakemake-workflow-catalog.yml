usage:
  mandatory-flags:
    desc: Install Aleator first, with `make setup` or `conda env create --file envs/cpu.yaml`.
    flags: --configfile config/config.yaml
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
