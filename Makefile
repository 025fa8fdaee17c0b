PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, each of which would otherwise compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-lowest test-clusters check format screenshots bench

demo: .venv/.installed  ## Open the demo project
	cd demo_project && ../$(BIN)/tui-transform

test: .venv/.installed-dev  ## Run the tests
	$(BIN)/python -m tests.warehouses.stand_in & $(BIN)/python -m tests.warehouses.plugins && wait $$!
	$(BIN)/pytest -n auto

test-lowest:  ## Run the tests on the oldest dependencies allowed; needs uv and Python 3.11
	uv venv --quiet --clear --python 3.11 .venv-lowest
	uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable .
	uv pip freeze --quiet --python .venv-lowest --exclude-editable > .venv-lowest/lowest.txt
	uv pip install --quiet --python .venv-lowest --constraints .venv-lowest/lowest.txt --editable '.[dev]'
	.venv-lowest/bin/pytest -n auto

test-clusters: .venv-clusters/.installed  ## Test the plugin bridge on Trino and Spark; needs Java 17 and micromamba
	.venv-clusters/bin/pytest tests/clusters $(ARGS)

check: .venv/.installed-dev  ## Lint, type-check, and hold the layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.installed-dev
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .

screenshots: .venv/.installed-dev  ## Redraw screenshots/ from the real app
	$(BIN)/python scripts/screenshots.py
	$(BIN)/python scripts/site_screenshot.py

bench: .venv/.installed  ## Time each command beside dbt; see docs/performance.md
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

.venv-clusters/.installed: pyproject.toml tests/clusters/requirements.txt
	$(PYTHON) -m venv .venv-clusters
	.venv-clusters/bin/pip install --quiet --editable '.[dev]' --requirement tests/clusters/requirements.txt
	.venv-clusters/bin/pip install --quiet --no-deps dbt-spark==1.11.0 dbt-trino==1.11.0
	.venv-clusters/bin/python -m tests.clusters.servers
	touch $@
