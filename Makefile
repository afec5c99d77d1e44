PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

.PHONY: run test test-slow lint reference benchmark

run: .venv/.installed
	$(BIN)/judgeviz

test: lint
	$(PYTEST) -m "not slow"

test-slow: .venv/.developing
	$(PYTEST) -m slow

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/.installed
	$(BIN)/python -m docs.reference

benchmark: .venv/.developing
	$(BIN)/python -m benchmarks.alpha
	$(BIN)/python -m benchmarks.startup
	$(BIN)/python -m benchmarks.redraw
	$(BIN)/python -m benchmarks.team
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.planted
	$(BIN)/python -m benchmarks.few_labels $(DATA)
	$(BIN)/python -m benchmarks.reading_pages
	$(BIN)/python -m benchmarks.decisions $(DATA)
	$(BIN)/python -m benchmarks.drift $(DATA)
	$(BIN)/python -m benchmarks.tuner $(DATA)
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.batches
	$(BIN)/python -m benchmarks.large_dashboard
	$(BIN)/python -m benchmarks.refusals
	$(BIN)/python -m benchmarks.served
	$(BIN)/python -m benchmarks.functions
	$(BIN)/python -m benchmarks.check
	$(BIN)/python -m benchmarks.varied_judges
	$(BIN)/python -m benchmarks.improve
	$(BIN)/python -m benchmarks.real_improve $(DATA)
	$(BIN)/python -m benchmarks.real_checks $(DATA) $$(mktemp -d)
	$(BIN)/python -m benchmarks.fuzz
	$(BIN)/python -m benchmarks.public_files $(DATA)
	$(BIN)/python -m benchmarks.rerun $(DATA)/mlqe_pe
	$(BIN)/python -m benchmarks.tasks $(DATA)

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@

# DeepEval and Inspect need older versions of some packages. This Python sees theirs before ours.
.venv/frameworks/.installed: .venv/.developing
	$(BIN)/python -m venv --without-pip .venv/frameworks
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$(.venv/frameworks/bin/python -c 'import site; print(site.getsitepackages()[0])')/project.pth"
	.venv/frameworks/bin/python -m pip install --quiet --no-warn-conflicts deepeval inspect-ai
	touch $@
