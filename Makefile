VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALL ?= $(BIN)/python -m pip install
LOCK := $(BIN)/uv pip compile - --quiet --universal --python-version $(VERSION) --no-annotate \
	--custom-compile-command "make lock" $(UPGRADE:%=--upgrade-package %)

BENCHMARKS ?= speed interfaces clicks scale cluster csg_speed power patient_mix false_alarms explanations coverage triage \
	robustness planner monitoring recorded results device trials audits audit_harm partial_labels pacs

.PHONY: run test lint bench install lock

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

# Keeps each pin that pyproject.toml still allows. UPGRADE="numpy scipy" moves those to their latest.
lock: $(BIN)/uv
	echo "-e .[dev]" | $(LOCK) --output-file requirements-dev.txt
	grep -v '^-e' requirements-dev.txt > .venv/pins.txt
	echo "-e ." | $(LOCK) --constraints .venv/pins.txt --output-file requirements.txt

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

$(BIN)/uv: .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet uv==0.14.1
	touch $@

# mypy takes a package's name from its folder, so the link gives it one whatever the clone is called.
$(INSTALLED): requirements-dev.txt pyproject.toml .venv/pyvenv.cfg
	$(INSTALL) --quiet -r requirements-dev.txt
	mkdir -p .venv/checkout && ln -sfn ../.. .venv/checkout/shiftwatch
	touch $@
