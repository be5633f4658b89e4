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

  jazzy:
    name: ros2 launch with ros_gz, on ROS 2 Jazzy
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: ros:jazzy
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
          apt-get install --yes python3-venv libegl-mesa0 libgl1-mesa-dri
          rosdep update --rosdistro jazzy
          source /opt/ros/jazzy/setup.bash
          rosdep install --from-paths src --ignore-src --yes
          python3 -m venv --system-site-packages .venv
          source .venv/bin/activate
          pip install "numpy<2" "matplotlib>=3.7" "mcap>=1.6" "pydantic>=2.7" "rosbags>=0.11" "threadpoolctl>=3.1"
          python -m colcon build
      - name: Learn the corridor in Gazebo
        run: |
          source /opt/ros/jazzy/setup.bash
          source .venv/bin/activate
          source install/setup.bash
          ros2 launch cbrl_ros corridor.launch.py sim:=gazebo learn_minutes:=2 drive_minutes:=1 out:=run
          python - <<'END'
          import json
          driving = json.load(open("run/summary.json"))["runs"][0]["driving"]
          assert driving["minutes"] > 0.9 and driving["net_speed_mps"] > 0.12, driving
          END
