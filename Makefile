# Each target sets everything up first, in .venv, with the tested versions of constraints.txt.
# TORCH_INDEX=URL takes PyTorch from that index, such as its CPU one: see docs/install.md.
PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)

.PHONY: demo serve test test-lowest lint

demo: $(VENV)/.installed
	$(BIN)/aesfeat demo --out aesfeat-demo

serve: $(VENV)/.installed-serve
	$(BIN)/aesfeat serve

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-lowest: build/lowest.txt
	$(MAKE) test VENV=build/lowest CONSTRAINTS=$<

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each lower bound, as a pin.
build/lowest.txt: pyproject.toml
	@mkdir -p build
	sed -nE 's/^ +"([A-Za-z0-9_.-]+)(\[.*\])?>=([0-9.]+).*/\1==\3/p' $< > $@

$(VENV)/.installed: pyproject.toml $(CONSTRAINTS)
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
		{ echo "aesfeat needs Python 3.11 to 3.13. Name one: make PYTHON=python3.13"; exit 1; }
	@test "$$(uname)" != Linux || command -v $(firstword $(CXX)) >/dev/null || \
		{ echo "LIBSVM has no wheels for Linux, so it needs a C++ compiler. Install g++."; exit 1; }
	@echo "Installing aesfeat into $(VENV). The first time takes a few minutes."
	$(PYTHON) -m venv $(VENV)
ifdef TORCH_INDEX
	$(INSTALL) --no-deps --index-url $(TORCH_INDEX) torch
else ifeq ($(shell uname),Linux)
	@echo "PyTorch's usual build fetches about 3 GB of CUDA. For its CPU build, see docs/install.md."
endif
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-serve: $(VENV)/.installed
	$(INSTALL) --editable '.[serve]'
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
