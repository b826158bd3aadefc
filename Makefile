# Each target installs what it needs: into the active environment if there is one, else into .venv.
PYTHON ?= python3
ACTIVE := $(or $(VIRTUAL_ENV),$(if $(filter-out base,$(CONDA_DEFAULT_ENV)),$(CONDA_PREFIX)))
ENV := $(or $(ACTIVE),.venv)
BIN := $(ENV)/bin
NOTEBOOKS := "$(BIN)/python" -m tools.notebooks
PROFILE_FLAG := $(if $(PROFILE),--profile $(PROFILE))
# Names this checkout and its requirements, so that a change of either installs again.
STAMP := $(ENV)/.vision-$(firstword $(shell (pwd; cat pyproject.toml) | cksum))

.PHONY: help install lab run run-all publish test lint unit-tests notebook-tests bench
.PHONY: dist set-up site widgets platform-tests gpu-check

help:  ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-15s %s\n", $$1, $$2}' Makefile

install:  ## Install the course and its tools
	@test -x "$(BIN)/python" || $(PYTHON) -m venv "$(ENV)"
	@test -e "$(STAMP)" || { "$(BIN)/python" -m pip install --editable ".[dev]" \
		&& rm -f "$(ENV)"/.vision-* && touch "$(STAMP)"; }

lab: install  ## Open the notebooks in JupyterLab
	$(if $(PROFILE),VISION_PROFILE=$(PROFILE)) "$(BIN)/jupyter-lab" notebooks/00_start_here.ipynb --notebook-dir .

run: install  ## Run one notebook into runs/: make run NB=05
	$(if $(NB),,$(error Name a notebook, as in: make run NB=05))
	@$(NOTEBOOKS) run $(NB) $(PROFILE_FLAG)

run-all: install  ## Run every notebook into runs/; PROFILE=smoke, laptop or full
	@$(NOTEBOOKS) run $(PROFILE_FLAG)

publish: install  ## Rewrite the committed outputs from a laptop run on real data; NB= for one
	@$(NOTEBOOKS) publish $(NB)

dist: install  ## Build the wheel, and fetch the small ones that a Kaggle with no internet lacks
	rm -rf build dist/vision_from_scratch-*.whl
	"$(BIN)/python" -m pip wheel --quiet --no-deps --wheel-dir dist .
	"$(BIN)/python" -m pip download --quiet --dest dist tyro
	"$(BIN)/python" -m pip download --quiet --dest dist --no-deps ipyevents pooch torchinfo

site: install  ## Build the committed notebooks and the manual as a static site, in runs/site
	"$(BIN)/python" -m pip install --quiet --editable ".[site]"
	"$(BIN)/sphinx-build" --quiet --fail-on-warning --conf-dir docs/site . runs/site

set-up: install  ## Write each notebook's set-up cell and badges, from the URL in pyproject.toml
	"$(BIN)/python" -m tools.set_up

test: lint unit-tests notebook-tests  ## Every check, with no network

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	$(NOTEBOOKS) check

unit-tests: install
	"$(BIN)/pytest" -q

notebook-tests: install
	VISION_OFFLINE=1 VISION_PROFILE=smoke VISION_RUNS="$(CURDIR)/runs/test" \
		VISION_CACHE="$(CURDIR)/runs/test/cache" \
		"$(BIN)/pytest" -q --nbval-lax --nbval-current-env notebooks

widgets: install  ## Move every control of the course in Chromium; screenshots go to runs/widgets
	"$(BIN)/python" -m tools.browser $(NB)

platform-tests: dist  ## Imitate Colab, Kaggle and more; needs micromamba, 8 GB of disk; ONLY=colab
	"$(BIN)/pytest" -v platform_tests $(if $(ONLY),-k "$(ONLY)")

gpu-check: install  ## On a GPU: run every notebook, train at full size, and time it beside peers
	"$(BIN)/python" -m benchmarks.gpu_check

bench: install  ## Time the course beside its peers; leave the machine idle
	"$(BIN)/python" -m pip install --quiet --editable ".[dev,peers]"
	"$(BIN)/python" -m benchmarks $(BENCH)
