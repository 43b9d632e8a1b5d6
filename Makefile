PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: setup demo test test-slow lint dictionary reference constraints

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/deal-pipeline demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m "not slow"

# The UI in a browser, killed runs, a cluster, the papers' networks, real exports, and the longest whole runs.
test-slow: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dictionary: setup
	$(BIN)/python -m deal_pipeline.schema.dictionary > docs/dictionary.md
	$(BIN)/python -m deal_pipeline.ingest.layout_docs > docs/layouts.md

# Records the versions in .venv. Upgrade them with pip, and see the tests pass, first. macOS takes plain xgboost.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//; /^xgboost-cpu/{p;s/-cpu//;}' > constraints.txt

reference: setup
	home=$$(mktemp -d) && $(BIN)/deal-pipeline demo $$home && \
		$(BIN)/python -m deal_pipeline.reference $$home > docs/reference.md && rm -r $$home
