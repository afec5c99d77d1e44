PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint benchmark

run: .venv/.installed
	$(BIN)/judgeviz

test: lint
	$(BIN)/pytest

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/.developing
	$(BIN)/python -m benchmarks.alpha
	$(BIN)/python -m benchmarks.redraw
	$(BIN)/python -m benchmarks.coverage

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
