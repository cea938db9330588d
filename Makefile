PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test check lock

run: $(VENV)/.runtime  ## Serve the shipped models on loopback. Flags go in ARGS="--port 8080".
	$(BIN)/plainscore serve $(ARGS)

test: $(VENV)/.development
	$(BIN)/pytest $(ARGS)

check: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(VENV)/.development  ## Pin the latest release of each dependency.
	$(BIN)/uv pip compile $(LOCK) pyproject.toml -o requirements/runtime.txt
	$(BIN)/uv pip compile $(LOCK) pyproject.toml --extra dask --group development \
		-c requirements/runtime.txt -o requirements/development.txt

LOCK := --quiet --universal --upgrade --python-version $(PYTHON_VERSION) --no-header --no-annotate

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --editable .
	touch $@
