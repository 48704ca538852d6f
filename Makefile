# Needs Python 3.11 or newer, git and make. Everything is installed inside this folder.
PYTHON ?= python3
BIN := .venv/bin
IN_QGIS := $(BIN)/python scripts/qgis_env.py run

.PHONY: setup demo test lint test-backend test-plugin plugin bench pins

setup: .venv/installed .qgis/installed

demo: .venv/installed
	$(BIN)/clickchange demo -o demo --overwrite

test: lint test-backend test-plugin

lint: .venv/installed plugin
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/check_plugin.py

test-backend: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-plugin: setup
	$(IN_QGIS) python -m pytest tests/qgis_plugin

plugin:
	$(PYTHON) scripts/build_plugin.py

bench: .venv/installed
	$(BIN)/python benchmarks/speed.py

pins: .venv/installed
	$(BIN)/python scripts/pin_requirements.py

.venv/installed: pyproject.toml metadata.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev,cluster,editing]'
	touch $@

.qgis/installed: scripts/qgis_env.py | .venv/installed
	$(BIN)/python scripts/qgis_env.py install
	touch $@
