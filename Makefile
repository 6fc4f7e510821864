BIN := .venv/bin

.PHONY: setup demo test lint

setup: .venv/ready

.venv/ready: pyproject.toml ops/constraints.txt ops/setup.sh
	sh ops/setup.sh
	touch $@

.venv/dev-ready: .venv/ready
	sh ops/setup.sh dev
	touch $@

demo: .venv/ready
	$(BIN)/python ops/demo.py

test: .venv/dev-ready
	$(BIN)/pytest -q

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
