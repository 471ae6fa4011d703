# Each target sets up what it needs, in a virtual environment inside the checkout.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PLUGINS := $(wildcard plugins/treecraft-*)

.PHONY: demo textbook test lint bench

demo: $(VENV)/.installed
	@$(BIN)/treecraft fit examples/penguins.csv --target species

textbook: $(VENV)/.installed
	@$(BIN)/treecraft grow examples/restaurant.csv --target WillWait

# The first command compiles the kernels once, rather than once in each test process.
test: $(VENV)/.installed-test
	$(BIN)/treecraft evaluate examples/penguins.csv --target species > /dev/null
	$(BIN)/pytest -n auto

lint: $(VENV)/.installed-test $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) -e ".[$*]" $(addprefix -e ,$(PLUGINS))
	@touch $@
