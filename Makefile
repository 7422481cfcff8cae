PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint bench

demo: .venv/.runtime
	$(BIN)/python -m ltlearn

install: .venv/.dev

test: .venv/.dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev
	$(BIN)/python benchmarks/features.py
	$(BIN)/python benchmarks/train_speed.py
	$(BIN)/python benchmarks/stage_speed.py
	$(BIN)/python benchmarks/method_cost.py
	$(BIN)/python benchmarks/fast_recipe.py
	$(BIN)/python benchmarks/accuracy_against_time.py
	$(BIN)/python benchmarks/table_scale.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	$(BIN)/python -m ltlearn.vision.kernels
	touch $@ .venv/.runtime
