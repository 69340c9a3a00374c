PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test test-all lint docs bench sweep

demo: .venv/installed-web
	$(BIN)/arena train connect-four --time 60s --out $(RUN)
	@printf "\nNow it meets OpenSpiel's own tree search, in OpenSpiel's own game. A win pays 1.\n\n"
	$(BIN)/arena tournament openspiel:connect_four $(RUN) openspiel-mcts --games 100 \
		--plugin examples/openspiel_mcts.py --report $(RUN)/report
	@printf '\nPlay against it:\n    $(BIN)/arena play connect-four $(RUN) --web\n'
	@printf 'Or choose any game in the lobby:\n    $(BIN)/arena play --web\n'

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not long"

test-all: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .win32_cache
	$(BIN)/lint-imports

docs: .venv/installed-docs
	$(BIN)/mkdocs build

bench: .venv/installed-bench
	$(BIN)/python benchmarks/bench.py

sweep: .venv/installed-bench
	$(BIN)/python benchmarks/sweep.py

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
