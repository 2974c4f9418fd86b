PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: run test lint

run: .venv/runtime-installed
	$(BIN)/streamlit run streamlit_app.py

test: .venv/dev-installed
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/dev-installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/runtime-installed: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/dev-installed: requirements.txt pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/runtime-installed
