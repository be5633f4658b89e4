# Clearpath Jackal with a 270° scanner, as in the BARN benchmark. Its four wheels steer by skidding.
footprint: [[0.254, 0.215], [-0.254, 0.215], [-0.254, -0.215], [0.254, -0.215]]
body_height: 0.3
ground_clearance: 0.06
sensor_height: 0.28
wheel_radius: 0.098
wheel_separation: 0.43
max_wheel_speed: 2.0
max_wheel_acceleration: 10.0
control_rate: 10
sensor_bearings: [
  -132.5, -127.5, -122.5, -117.5, -112.5, -107.5, -102.5, -97.5, -92.5, -87.5, -82.5, -77.5,
  -72.5, -67.5, -62.5, -57.5, -52.5, -47.5, -42.5, -37.5, -32.5, -27.5, -22.5, -17.5, -12.5, -7.5,
  -2.5, 2.5, 7.5, 12.5, 17.5, 22.5, 27.5, 32.5, 37.5, 42.5, 47.5, 52.5, 57.5, 62.5, 67.5, 72.5,
  77.5, 82.5, 87.5, 92.5, 97.5, 102.5, 107.5, 112.5, 117.5, 122.5, 127.5, 132.5]
sensor_width: 5
sensor_reach: 2.0
penalty_distance: 0.2
range_noise: 0.01
range_topics: [front/scan]
range_type: LaserScan
scan_position: [0.055, 0]
sensor_min_range: 0.06
sensor_max_range: 10
odometry_topic: odometry/filtered
odometry_rate: 50
command_type: auto
