PYTHON ?= python3
BIN := .venv/bin
# The newest engine, which the image ships beside the default one.
SECOND_ENGINE := 0.13.2
# Engines of other function-kcl releases, for the tests of --like.
LIKE_ENGINES := 0.11.2 0.12.5

.PHONY: setup demo test test-crossplane test-containers engine-hashes lint generate bench differential corrections soak check-long explain-long validate-long plan-long

# Installs the command as .venv/bin/function-kcl.
setup: .venv/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q function
	touch $@

.venv/.developing: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --no-deps --upgrade --target .engines/0.13 kcl-lib==$(SECOND_ENGINE)
	for version in $(LIKE_ENGINES); do \
		$(BIN)/pip install --quiet --no-deps --upgrade --target .engines-like/$$version kcl-lib==$$version || exit; \
	done
	touch $@

demo: setup
	@$(BIN)/python scripts/demo.py

test: .venv/.developing
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope
	$(AS_ROOT) $(BIN)/pytest tests/containers/test_pod.py tests/containers/test_other_functions.py

# Needs CROSSPLANE_CORE and CROSSPLANE_CLI (docs/architecture.md).
test-crossplane: .venv/.developing
	$(BIN)/pytest tests/real_crossplane

# All that runs in containers, also under Crossplane's package manager. It needs podman as root (docs/architecture.md).
test-containers: .venv/.developing
	$(AS_ROOT) $(BIN)/pytest tests/containers

# Generated edits, planned and then applied under the real Crossplane (docs/architecture.md). It goes on where it stopped.
plan-long: .venv/.developing
	$(BIN)/python -m tests.real_crossplane.generated build/plan-$(or $(SEED),0) --seed $(or $(SEED),0) --edits $(or $(EDITS),500)

lint: .venv/.developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/.developing
	$(BIN)/python -m grpc_tools.protoc -Iproto --python_out=. --pyi_out=. function/engine/protocol.proto
	$(BIN)/python -m function.call.crd > package/input/krm.kcl.dev_kclinputs.yaml
	$(BIN)/python scripts/reference.py
	$(BIN)/python scripts/json_schemas.py

# Lets `engines install` and the Dockerfile take the release VERSION of kcl-lib.
engine-hashes: .venv/.developing
	echo 'kcl-lib==$(VERSION)' | $(BIN)/uv pip compile --quiet - --no-deps --generate-hashes --no-header --no-annotate \
		--output-file 'function/tools/engines/hashes/$(VERSION).txt'

# K8S, MODULES, PUBLIC and CRDS name folders of real packages, Compositions and CRDs, and AGAINST an earlier commit
# (docs/evidence.md).
bench: .venv/.developing
	$(BIN)/python -m bench.calls $(if $(K8S),--k8s '$(K8S)') $(if $(MODULES),--modules '$(MODULES)') \
		$(if $(PUBLIC),--public '$(PUBLIC)') $(if $(AGAINST),--against '$(AGAINST)')
	$(BIN)/python -m bench.corrections $(if $(PUBLIC),--public '$(PUBLIC)')
	$(BIN)/python -m bench.bounds
	$(BIN)/python -m bench.deletions
	$(BIN)/python -m bench.suite $(if $(AGAINST),--against '$(AGAINST)')
	$(BIN)/python -m bench.explain
	$(BIN)/python -m bench.projects
	$(BIN)/python -m bench.check $(if $(AGAINST),--against '$(AGAINST)')
	$(BIN)/python -m bench.validate $(if $(CRDS),'$(CRDS)')
	$(BIN)/python -m bench.plan $(if $(AGAINST),--against '$(AGAINST)')
	$(BIN)/python -m bench.cluster

# The trace's claims, by experiment (docs/evidence.md). PUBLIC_XRS is a file that lists real Compositions.
explain-long: .venv/.developing
	$(BIN)/python -m tests.explanation.long_run $(if $(PUBLIC_XRS),--public '$(PUBLIC_XRS)')

# Each planted bug on ten seeds, and its twin (docs/evidence.md).
check-long: .venv/.developing
	$(BIN)/python -m tests.tools.check.long_run

# The shortcuts against the plain run, and then the planted faults (docs/evidence.md).
differential: .venv/.developing
	$(BIN)/python -m tests.engine.generated $(if $(CASES),--cases '$(CASES)')
	$(BIN)/python -m tests.engine.generated.faults

# Generated programs against the values that the language defines, and with KCL=CHECKOUT its grammar tests.
corrections: .venv/.developing
	$(BIN)/python -m tests.engine.corrections.judging $(if $(PROGRAMS),--programs '$(PROGRAMS)')
	$(if $(KCL),$(BIN)/python -m tests.engine.corrections.grammar '$(KCL)/tests/grammar')

# An hour with tight flags and one in a container, unless MINUTES or PARTS say otherwise (docs/evidence.md).
soak: .venv/.developing
	$(AS_ROOT) $(BIN)/python -m bench.soak $(PARTS) $(if $(MINUTES),--minutes '$(MINUTES)')

# CRDS=DIR holds the CRDs and examples on which the model is compared with a real API server (docs/evidence.md).
validate-long: .venv/.developing
	$(BIN)/python -m tests.schemas.long_run '$(CRDS)' $(SEED)
