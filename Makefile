PYTHON ?= python3
BIN := .venv/bin
# Programs that .ci/run installs for the tests.
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: setup test

setup: .venv/.ready

.venv/.ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

test: setup
	$(BIN)/pytest
