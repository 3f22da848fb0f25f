PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup compiled demo test test-data lint docs benchmarks

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.lock --editable .
	touch $@

# As an installed package is. Where Python may not write bytecode, each process would compile ours again.
compiled: setup
	$(BIN)/python -m compileall -q vulnbench_dagster

demo: setup
	$(BIN)/vulnbench demo

test: compiled
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(PYTEST_FLAGS)

test-data: setup
	$(BIN)/python -m scripts.fetch_test_data

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python -m docs.generate

benchmarks: compiled
	$(BIN)/python -m benchmarks $(ONLY)
