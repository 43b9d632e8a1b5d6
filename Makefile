PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: setup demo test lint dictionary

setup: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/deal-pipeline demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dictionary: setup
	$(BIN)/python -m deal_pipeline.schema.dictionary > docs/dictionary.md
	$(BIN)/python -m deal_pipeline.ingest.layout_docs > docs/layouts.md
