PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

BENCHMARKS ?= speed interfaces clicks scale cluster csg_speed power false_alarms explanations coverage triage \
	robustness planner monitoring

.PHONY: run test lint bench install

run: $(INSTALLED)
	$(BIN)/shiftwatch $(if $(PORT),--port $(PORT))

# Three workers keep two cores busy while one waits for a browser.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e ".[dev]"
	mkdir -p .venv/checkout && ln -sfn ../.. .venv/checkout/shiftwatch
	touch $@
