# Thymio II with jeguzzi/ros-thymio. It has no sensors at its sides.
body_diameter: 0.16  # its nose is 80 mm ahead of the axle
body_height: 0.053
wheel_radius: 0.022
wheel_separation: 0.0915
max_wheel_speed: 0.17
max_wheel_acceleration: 1.0
control_rate: 10
sensor_bearings: [38, 19, 0, -19, -38, 180, 180]
sensor_insets: [0, 0, 0, 0, 0, 0.05, 0.05]
sensor_width: 17
sensor_reach: 0.14
penalty_distance: 0.11
range_noise: 0.002
range_topics:
  - proximity/left
  - proximity/center_left
  - proximity/center
  - proximity/center_right
  - proximity/right
  - proximity/rear_left
  - proximity/rear_right
range_reliability: reliable
sensor_min_range: 0.0215
sensor_max_range: 0.14
nothing_seen: -1
too_near: minimum
command_type: twist
