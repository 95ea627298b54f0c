PYTHON ?= $(shell command -v python3.11 || echo python3)
VENV ?= .venv
BIN = $(abspath $(VENV))/bin
PACKAGING = pyproject.toml setup.py $(wildcard simulator/engine/core/*.[ch])

.PHONY: demo test lint types clean

demo: $(VENV)/installed
	"$(BIN)/boardless" sike

test: $(VENV)/installed-dev
	"$(BIN)/python" -m pytest -n 2

lint: $(VENV)/installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	$(MAKE) types

# mypy cannot follow the mapping of firmware/ and data/ into the package, so it checks a copy laid out as installed.
types:
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && \
	cp -R simulator cli.py pyproject.toml "$$copy" && cp -R firmware data "$$copy/simulator" && \
	cd "$$copy" && "$(BIN)/mypy" --cache-dir "$(CURDIR)/.mypy_cache" simulator cli.py

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Boardless needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(PACKAGING) | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable .
	@"$(BIN)/python" -m compileall -q simulator firmware data
	@touch $@

$(VENV)/installed-dev: $(PACKAGING) | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@"$(BIN)/python" -m compileall -q simulator firmware data
	@touch $@ $(VENV)/installed

clean:
	rm -rf .venv build dist *.egg-info simulator/engine/_core.*.so
