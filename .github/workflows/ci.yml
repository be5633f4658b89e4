# This workflow has not been run yet. The first job is what .ci/run does on any machine.
name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  ros:
    name: The manual's steps, on ROS 2 ${{ matrix.distribution }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { distribution: humble, sim: builtin }
          - { distribution: jazzy, sim: gazebo }
          - { distribution: kilted, sim: gazebo }
          - { distribution: lyrical, sim: gazebo }
    container: ros:${{ matrix.distribution }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/cbrl_ros
      - name: Install as docs/install.md says
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          rosdep install --from-paths src --ignore-src -y
          colcon build
          source install/setup.bash
          cbrl setup
      - name: Learn the corridor, in a new terminal
        run: |
          source install/setup.bash
          ros2 launch cbrl_ros corridor.launch.py out:=run
          python3 - <<'END'
          import json
          summary = json.load(open("run/summary.json"))
          driving = summary["runs"][0]["driving"]
          assert summary["sim"] == "${{ matrix.sim }}", summary["sim"]
          assert driving["net_speed_mps"] >= 0.25 and driving["contacts"] == 0, driving
          END
