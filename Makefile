# Each target sets up what it needs, in a virtual environment inside this folder.

PYTHON ?= python3
VENV ?= .venv
JAZZY ?= .venv-jazzy
UBUNTU ?= $(CURDIR)/.venv-ubuntu

# Tests that run at once. Some wait for a robot's clock, so it is one more than there are cores.
JOBS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
PYTEST = -m pytest -n $(JOBS) --dist worksteal

# A sourced ROS stays out: these environments have an rclpy of their own.
CLEAN = env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH
INSTALL = -m pip install --quiet --disable-pip-version-check

.PHONY: demo setup test test-jazzy test-workspace lint

demo: $(VENV)/.has-ros
	@$(CLEAN) $(VENV)/bin/cbrl run corridor --sim builtin $(ARGS)

setup: $(VENV)/.has-all

# The tests start many processes. Where Python keeps no bytecode, each would compile the package.
test: $(VENV)/.has-all
	$(CLEAN) $(VENV)/bin/python -m compileall -q cbrl_ros
	$(CLEAN) $(VENV)/bin/python $(PYTEST) $(ARGS)

test-jazzy: $(JAZZY)/.has-jazzy
	$(CLEAN) $(JAZZY)/bin/python $(PYTEST) -m "ros and not td3 and not gazebo" $(ARGS)

test-workspace: $(UBUNTU)/.has-ubuntu
	$(CLEAN) .ci/workspace "$(UBUNTU)" $(ARGS)

lint: $(VENV)/.has-all
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(CLEAN) $(VENV)/bin/mypy

%/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit( \
		"cbrl_ros needs Python 3.10 or newer: name one, as in make demo PYTHON=python3.12")'
	$(PYTHON) -m venv $*

$(VENV)/.has-ros: setup.py constraints.txt | $(VENV)/bin/pip
	$(CLEAN) $(VENV)/bin/python $(INSTALL) -c constraints.txt -e ".[ros]"
	@touch $@

$(VENV)/.has-all: setup.py constraints.txt | $(VENV)/bin/pip
	$(CLEAN) $(VENV)/bin/python $(INSTALL) -c constraints.txt -e ".[all,test,lint]"
	@touch $@ $(VENV)/.has-ros

# Jazzy's rclpy, with the numpy of Ubuntu 24.04.
$(JAZZY)/.has-jazzy: setup.py | $(JAZZY)/bin/pip
	$(CLEAN) $(JAZZY)/bin/python $(INSTALL) "numpy==1.26.*" -e ".[jazzy,test]"
	@touch $@

# Stands for a system's Python: the oldest that we support, with the libraries of Ubuntu 24.04.
$(UBUNTU)/.has-ubuntu: .ci/ubuntu.txt
	"$(CONDA)" create --yes --quiet --prefix "$(UBUNTU)" \
		--override-channels --channel conda-forge python=3.10 pip
	$(CLEAN) "$(UBUNTU)/bin/python" $(INSTALL) -r .ci/ubuntu.txt
	@touch $@

include gazebo.mk
