PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo docs lint test test-fast

demo: .venv/installed
	$(BIN)/pennylab demo $(ARGS)

docs: .venv/installed-for-docs
	$(BIN)/python -m docs.make_reference
	$(BIN)/python -m zensical build --clean --strict
	@echo "The manual: file://$(CURDIR)/build/site/index.html"
	@echo "To search it too: $(BIN)/python -m zensical serve"

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

test-fast: .venv/installed-for-tests
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow and not browser" $(ARGS)

test: lint
	sh tests/install-programs.sh
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pennylab needs Python 3.11 or later. Name one with PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-for-docs: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[docs]'
	touch $@ .venv/installed

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[test]'
	touch $@ .venv/installed .venv/installed-for-docs
