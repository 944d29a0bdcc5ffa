PYTHON ?= python3
BIN := .venv/bin
SDM := $(BIN)/sdm
SDM_DATA ?= ../shared/data
export SDM_DATA

SAMPLE := --layers sample_data/layers --occurrences sample_data/occurrences.csv --categorical soil
SURVEY := --layers sample_data/layers --sites sample_data/survey.csv

.PHONY: demo test lint bench reproduce

demo: .venv/installed
	$(SDM) fit $(SAMPLE) --bias none --output demo/plain --overwrite --quiet
	$(SDM) fit $(SAMPLE) --bias approx-factor --output demo/corrected --overwrite --quiet
	@printf "\nSurvey scores without correction:\n"
	@$(SDM) evaluate demo/plain $(SURVEY) --quiet
	@printf "\nSurvey scores with the target-group correction:\n"
	@$(SDM) evaluate demo/corrected $(SURVEY) --quiet
	@printf "\nThe maps and reports start at demo/corrected/report.html\n"

test: .venv/dev-installed
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/dev-installed
	$(BIN)/python -m benchmarks $(ONLY)

reproduce: .venv/dev-installed
	$(BIN)/python -m benchmarks.reproduce $(SDM_DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
