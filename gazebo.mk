# Gazebo from conda-forge, for a machine without ROS. The Makefile includes this file.

GAZEBO_ENV ?= $(CURDIR)/.gazebo
GAZEBO_PACKAGES ?= python=3.11 pip gz-sim9-python=9.5.0 gz-transport14-python gz-msgs11-python \
	gz-math8-python sdformat15-python mesa-llvmpipe
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

# A sourced ROS stays out: this environment has an rclpy and a Gazebo of its own.
IN_GAZEBO_ENV = env -u PYTHONPATH -u LD_LIBRARY_PATH -u AMENT_PREFIX_PATH -u GZ_CONFIG_PATH \
	PYTHONNOUSERSITE=1 PATH="$(GAZEBO_ENV)/bin:$$PATH"

.PHONY: gazebo setup-gazebo test-gazebo

gazebo: setup-gazebo
	@$(IN_GAZEBO_ENV) cbrl run corridor --sim gazebo $(ARGS)

test-gazebo: setup-gazebo
	$(IN_GAZEBO_ENV) python -m pytest -m gazebo $(ARGS)

setup-gazebo:
	@test -f "$(GAZEBO_ENV)/.has-gazebo" || { \
		test -n "$(CONDA)" || { \
			echo "Installing Gazebo needs micromamba, mamba or conda, and none is on the PATH." \
				"Install micromamba (see mamba.readthedocs.io) or Miniforge, then try again." >&2; \
			exit 1; }; \
		echo "Installing Gazebo into $(GAZEBO_ENV): a 0.9 GB download, 3.5 GB on disk."; \
		"$(CONDA)" create --yes --quiet --prefix "$(GAZEBO_ENV)" \
			--override-channels --channel conda-forge $(GAZEBO_PACKAGES) \
		&& touch "$(GAZEBO_ENV)/.has-gazebo"; }
	@cat setup.py constraints.txt | cmp -s - "$(GAZEBO_ENV)/.has-cbrl" || { \
		$(IN_GAZEBO_ENV) python -m pip install --quiet -c constraints.txt -e ".[ros,test]" \
		&& cat setup.py constraints.txt > "$(GAZEBO_ENV)/.has-cbrl"; }
