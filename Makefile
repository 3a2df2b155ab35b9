PYTHON ?= python3
DATA_DIR ?= datasets
RESULTS_DIR ?= results
SCALE ?= quick
# More Hydra overrides, such as ARGS="seeds=10 hydra/launcher=joblib".
ARGS ?=

BIN := .venv/bin
# Each target installs one of pyproject.toml's extras: a run's launcher, or the developer's tools.
ASKED_FOR := $(foreach name,ray submitit,$(if $(findstring launcher=$(name),$(ARGS)),$(name)))
READY := .venv/.installed-$(firstword $(ASKED_FOR) joblib)
DEV_READY := .venv/.installed-dev
RUN = $(BIN)/python -m l2d_bench data_dir="$(DATA_DIR)" results_dir="$(RESULTS_DIR)$(SUBFOLDER)"
CROSS_FITTED := rs,ce,ova,moe,triage,selective,confidence,asm,chow,posthoc,twostage
METHODS := $(CROSS_FITTED),milp,conformal,auto
DEVELOPMENT_TASKS := dataset=synthetic,synthetic_noisy,compas,hatespeech,cifar10h
IMAGENET_TASKS := dataset=imagenet16h dataset.noise=80,95,110,125
XRAY_TASKS := dataset=chestxray dataset.finding=airspace_opacity,pneumothorax,fracture,nodule_or_mass
FIGURES := $(sort $(basename $(notdir $(wildcard conf/experiment/*.yaml))))
export DATA_DIR

.PHONY: run test lint small-install bench figures $(FIGURES) leaderboard teams team-results report

run: $(READY)
	$(RUN) -m method=$(METHODS) dataset=synthetic $(ARGS)

test: $(DEV_READY)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: $(DEV_READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

small-install: $(DEV_READY)
	$(BIN)/python -m scripts.small_install

bench: $(DEV_READY)
	$(BIN)/python -m scripts.bench $(PARTS)

figures: $(FIGURES)

$(FIGURES): $(READY)
	$(RUN) experiment=$@ scale=$(SCALE) $(ARGS)

define on_both_tracks
	$(RUN) -m method=$(METHODS) $(1) $(ARGS)
	$(RUN) -m method=$(CROSS_FITTED) cross_fit=true $(1) $(ARGS)
endef

# In a folder of its own, or the figures' sizes and seeds would count among its tasks.
leaderboard: SUBFOLDER := /leaderboard
leaderboard: $(READY)
	$(call on_both_tracks,$(DEVELOPMENT_TASKS))
	$(call on_both_tracks,$(IMAGENET_TASKS))
	$(call on_both_tracks,$(XRAY_TASKS))
	$(BIN)/python -m scripts.leaderboard "$(RESULTS_DIR)$(SUBFOLDER)"

teams: fig-team-size fig-capacity

team-results: $(READY)
	$(BIN)/python -m scripts.teams "$(RESULTS_DIR)/teams"

report: $(READY)
	$(BIN)/python -m l2d_bench.report results_dir="$(RESULTS_DIR)"

.venv/.installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[$*]"
	touch $@
