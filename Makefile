# make        set up, and run the quick benchmark
# make test   set up, and run the tests
# make lint   check style and types
PYTHON ?= python3
VENV ?= .venv
CORES ?= all
# More arguments for Snakemake, such as ARGS="--configfile config/full.yaml".
ARGS ?=

BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint envs/constraints.txt
CPU_TORCH := $(shell grep '^torch==' envs/constraints.txt)+cpu
# PyPI's torch for Linux brings several GB of CUDA. CUDA=1 takes it anyway, as on a login node.
CUDA ?= $(shell nvidia-smi >/dev/null 2>&1 && echo 1 || echo 0)

.PHONY: benchmark setup test lint

benchmark: setup
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

setup: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check workflow

$(VENV)/.installed: pyproject.toml envs/constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Aleator needs Python 3.11 or later. Run: make PYTHON=python3.11")'
	@echo "Setting up $(VENV). The first time takes a few minutes."
	$(PYTHON) -m venv $(VENV)
ifeq ($(shell uname)-$(CUDA),Linux-0)
	$(PIP) --no-deps '$(CPU_TORCH)' 2>/dev/null || \
	$(PIP) --no-deps '$(CPU_TORCH)' --index-url https://download.pytorch.org/whl/cpu
endif
	$(PIP) --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) --editable '.[dev]'
	@touch $@
