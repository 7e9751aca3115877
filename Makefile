PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# An editable install copies the migrations, so a new one means installing again.
SETUP := pyproject.toml constraints.txt $(wildcard migrations/*.py migrations/versions/*.py)

.PHONY: demo run test lint bench

demo: .venv/installed
	@$(BIN)/biokeep demo

run: .venv/installed
	@$(BIN)/biokeep serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	@$(INSTALL) faiss-cpu nbis-py==0.1.3
	PYTHONPATH=tests $(BIN)/python benchmarks/table.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(SETUP) | $(BIN)/python
	@echo "Installing biokeep into .venv, which takes about a minute."
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: $(SETUP) | $(BIN)/python
	@echo "Installing biokeep and its test tools into .venv, which takes about a minute."
	@$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
