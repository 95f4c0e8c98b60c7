PYTHON ?= python3
BIN := .venv/bin
# The folder of real data sets for `make bench` and `make gallery`; both run without one.
DATA ?=
WITH_DATA := $(if $(DATA),--data $(DATA))

.PHONY: demo test lint bench gallery docs check-wheel check-git

demo: .venv/ready
	$(BIN)/rmtlearn demo --report build/demo.html

test: lint
	$(BIN)/pytest -q -n auto

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: .venv/ready
	$(BIN)/pip install -q -c constraints.txt --group bench
	$(BIN)/python -m benchmarks $(WITH_DATA) $(ONLY)

gallery: .venv/ready
	$(BIN)/python examples/gallery.py $(WITH_DATA) --out docs/gallery

docs: .venv/ready
	$(BIN)/mkdocs build --strict

check-wheel: .venv/ready
	rm -rf dist
	$(BIN)/python -m build
	PYTHON=$(PYTHON) .ci/check-install "$$(ls "$(CURDIR)"/dist/*.whl)"

check-git:
	PYTHON=$(PYTHON) .ci/check-install "git+file://$(CURDIR)"

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q "pip>=25.1"
	$(BIN)/pip install -q -c constraints.txt -e ".[anndata,dask,pyriemann,skfolio]" --group test --group docs
	mkdir -p build
	touch $@
