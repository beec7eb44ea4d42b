PYTHON ?= python3
BIN := .venv/bin
SOURCES := pyproject.toml requirements.lock api/hook/yesterlog-hook

.PHONY: install demo test test-slow test-clients test-team test-deploy test-browser test-wheels team-demo lint docs format lock

install: .venv/.installed

.venv/.installed: $(SOURCES)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=python3.11")'
	@test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@if command -v uv >/dev/null; then pip="uv pip install --quiet --python $(BIN)/python"; \
	else pip="$(BIN)/python -m pip install --quiet --no-compile"; fi; \
	echo "Installing into .venv" >&2; \
	$$pip --no-deps -r requirements.lock && $$pip --no-deps --no-build-isolation -e .
	@touch $@

demo: install
	@$(BIN)/yesterlog demo

test: install
	$(BIN)/python -m pytest -q -n auto

test-slow: install
	$(BIN)/python -m pytest -q -n auto -m slow

test-clients: install .cache/clients/.installed
	$(BIN)/python -m tests.clients -q

# Pi needs Node 22.19.
.cache/clients/.installed: tests/clients/package.json
	mkdir -p $(@D) && cp $< $(@D)
	node -e 'process.exit(+(parseFloat(process.versions.node) < 22.19))' || test -d $(@D)/node || \
		micromamba create --quiet --yes --prefix $(CURDIR)/$(@D)/node --channel conda-forge nodejs=22
	cd $(@D) && npm install --loglevel error --no-package-lock --no-audit --no-fund
	@touch $@

test-team: install
	$(BIN)/python -m pytest -q -m 'not slow' tests/team tests/processors/sharing \
		-k 'team or two_clones or hand_edit or front_matter or without_the_folder or broken_files'

test-deploy: install
	$(BIN)/python -m pytest -q -m deploy tests/deploy

test-browser: install
	$(BIN)/python -m pytest -q -m browser tests/browser

test-wheels: .cache/uv/.installed
	.ci/wheels .cache/uv/bin/uv

.cache/uv/.installed:
	$(PYTHON) -m venv $(@D) && $(@D)/bin/python -m pip install --quiet 'uv>=0.13,<0.14'
	@touch $@

team-demo: install
	@$(BIN)/python -m deploy.team_demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/generate.py --check

docs: install
	$(BIN)/python docs/generate.py

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

lock: .cache/uv/.installed
	.cache/uv/bin/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock
