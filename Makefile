# make            set up, and run the quick benchmark
# make test       set up, and run the tests
# make test-all   also those that take a minute or more each
# make lint       check style and types
# make gpu-check  test and time a GPU, with no network: see docs/cluster.md
PYTHON ?= python3
VENV ?= .venv
CORES ?= all
# More arguments for Snakemake, such as ARGS="--configfile config/full.yaml".
ARGS ?=

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint envs/constraints.txt
TORCH := $(shell sed -n 's/^torch==//p' envs/constraints.txt)
# The build of torch: 0 for CPUs, a CUDA version such as 12.6, or 1 for PyPI's (CUDA 13 on Linux).
# The choice is remembered. At first it is 1 if there is a GPU.
CUDA ?= $(or $(patsubst $(VENV)/.torch-%,%,$(wildcard $(VENV)/.torch-*)),$(shell nvidia-smi >/dev/null 2>&1 && echo 1 || echo 0))
BUILD = $(if $(filter 0,$(CUDA)),cpu,cu$(subst .,,$(CUDA)))

.PHONY: benchmark setup test test-all lint gpu-check wheels

benchmark: setup
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

setup: $(VENV)/.installed

test: CHOICE = -m "not slow"
test test-all: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder $(CHOICE)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow

DEVICE ?= cuda
WHEELS ?= wheels
JSON ?= results/gpu-check.json

gpu-check:
	$(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON)) benchmarks/gpu_check.py "$(DEVICE)" "$(WHEELS)" "$(JSON)"

# gpytorch alone would bring torch along.
wheels:
	$(PYTHON) -m pip download --quiet --dest "$(WHEELS)" --only-binary :all: --constraint envs/constraints.txt $(ARGS) pydantic pytest safetensors
	$(PYTHON) -m pip download --quiet --dest "$(WHEELS)" --only-binary :all: --constraint envs/constraints.txt --no-deps gpytorch linear-operator

$(VENV)/.torch-$(CUDA): envs/constraints.txt
	@echo '$(CUDA)' | grep -Eqx '0|1|[0-9]+\.[0-9]' || { echo "CUDA must be 0, 1 or a version such as 12.6."; exit 1; }
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Aleator needs Python 3.11 or later. Run: make PYTHON=python3.11")'
	@echo "Setting up $(VENV). The first time takes a few minutes."
	$(PYTHON) -m venv $(VENV)
ifeq ($(CUDA),1)
	@# With ==, another build of this version would pass for it.
	$(PIP) 'torch===$(TORCH)'
else ifeq ($(shell uname)-$(CUDA),Linux-0)
	$(PIP) --no-deps 'torch==$(TORCH)+cpu' 2>/dev/null || \
	$(PIP) --no-deps 'torch==$(TORCH)+cpu' --index-url https://download.pytorch.org/whl/cpu
else ifneq ($(CUDA),0)
	$(PIP) 'torch==$(TORCH)+$(BUILD)' --extra-index-url https://download.pytorch.org/whl/$(BUILD)
endif
	@rm -f $(VENV)/.torch-*
	@touch $@

$(VENV)/.installed: pyproject.toml $(VENV)/.torch-$(CUDA)
	$(PIP) --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) --editable '.[dev]'
	@touch $@
