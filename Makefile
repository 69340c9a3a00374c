PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test test-all lint docs bench sweep

demo: .venv/installed
	$(BIN)/arena train leduc --time 60s --out $(RUN)
	@printf '\nExploitability is what a perfect opponent wins, so lower is better. The built-in rule bot:\n'
	$(BIN)/arena exploit leduc rule
	@printf '\nYour agent:\n'
	$(BIN)/arena tournament leduc $(RUN) random --exploitability --report $(RUN)/report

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
	$(BIN)/python benchmarks/env_speed.py
	$(BIN)/python benchmarks/nfsp_speed.py
	$(BIN)/python benchmarks/strength.py
	$(BIN)/python benchmarks/training_limit.py
	$(BIN)/python benchmarks/jobs.py
	$(BIN)/python benchmarks/jobs.py --ray
	$(BIN)/python benchmarks/many_cores.py
	$(BIN)/python benchmarks/compiled_networks.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/adapter_speed.py
	$(BIN)/python benchmarks/outside_training.py
	$(BIN)/python benchmarks/cfr_speed.py
	$(BIN)/python benchmarks/mccfr_speed.py
	$(BIN)/python benchmarks/self_play.py
	$(BIN)/python benchmarks/learning_curves.py
	$(BIN)/python benchmarks/blackjack_strength.py
	$(BIN)/python benchmarks/tournaments.py
	$(BIN)/python benchmarks/play_speed.py
	$(BIN)/python benchmarks/one_player.py
	$(BIN)/python benchmarks/untuned_games.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/experiments.py
	$(BIN)/python benchmarks/inverse_rl.py
	$(BIN)/python benchmarks/shedding_games.py
	$(BIN)/python benchmarks/card_strength.py
	$(BIN)/python benchmarks/card_strength.py hearts spades gin-rummy simple --time 10m
	$(BIN)/python benchmarks/exact_games.py
	$(BIN)/python benchmarks/search_speed.py
	$(BIN)/python benchmarks/board_strength.py
	$(BIN)/python benchmarks/solver_speed.py
	$(BIN)/python benchmarks/holdem_strength.py
	$(BIN)/python benchmarks/holdem_strength.py nolimit-holdem limit-holdem --seeds 0 1 2
	$(BIN)/python benchmarks/holdem_judges.py
	$(BIN)/python benchmarks/holdem_judges.py --learned
	$(BIN)/python benchmarks/resolve_gain.py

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
