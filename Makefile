# Both targets set everything up first, in .venv, with the tested versions of constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/aesfeat demo --out aesfeat-demo

test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "aesfeat needs Python 3.11 or newer. Name one: make PYTHON=python3.11"; exit 1; }
	@command -v $(firstword $(CXX)) >/dev/null || \
		{ echo "LIBSVM builds from source and needs a C++ compiler. Install g++ (Linux) or run xcode-select --install (macOS)."; exit 1; }
	@echo "Installing aesfeat into $(VENV). The first time takes a few minutes."
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
