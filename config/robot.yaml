# A ROS parameter file for a careful first run on a robot: slower than the defaults, and with more
# room to stop. Give it as settings:=FILE or --settings FILE. See docs/parameters.md.
/**:
  ros__parameters:
    speed_limit: 0.6
    stop_margin: 0.5
