PYTHON ?= python3
BIN := .venv/bin
SDM := $(BIN)/sdm
SDM_DATA ?= ../shared/data
export SDM_DATA

SAMPLE := --layers sample_data/layers --occurrences sample_data/occurrences.csv
SURVEY := --layers sample_data/layers --sites sample_data/survey.csv

.PHONY: demo test lint bench reproduce

demo: .venv/installed
	$(SDM) fit $(SAMPLE) --output demo/plain --overwrite --quiet
	$(SDM) fit $(SAMPLE) --bias approx-factor --output demo/corrected --overwrite --quiet
	$(SDM) evaluate demo/plain $(SURVEY) --output demo/plain.csv --overwrite --quiet
	$(SDM) evaluate demo/corrected $(SURVEY) --output demo/corrected.csv --overwrite --quiet
	$(SDM) compare demo/plain.csv demo/corrected.csv --output demo/comparison.csv --overwrite --quiet
	@printf "\nMean scores of the simulated species on an independent survey. Higher is better.\n\n"
	@printf "%-10s %12s %10s\n" score uncorrected corrected
	@awk -F, '$$1 ~ /^(auc|boyce|site_gain)$$/ { printf "%-10s %12.3f %10.3f\n", $$1, $$5, $$6 }' demo/comparison.csv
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
