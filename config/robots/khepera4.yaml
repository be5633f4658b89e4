# Khepera IV with zvafe/khepera4-ros2-stack.
# Besides its own cmd_vel, that driver obeys /cmd_vel in any namespace.
body_diameter: 0.14
body_height: 0.058
wheel_radius: 0.021
wheel_separation: 0.1054
max_wheel_speed: 0.81
max_wheel_acceleration: 2.0
control_rate: 12.5
sensor_bearings: [135, 90, 45, 0, -45, -90, -135, 180]
sensor_width: 17
sensor_reach: 0.2
penalty_distance: 0.10
range_topics: [ir_sensors]
range_type: Float32MultiArray  # twelve values, of which the last four look at the floor
range_reliability: reliable
calibration:  # the driver's own curve; measure yours against your walls
  - [0.002, 950]
  - [0.025, 787]
  - [0.05, 628]
  - [0.075, 488]
  - [0.1, 367]
  - [0.125, 264]
  - [0.15, 180]
  - [0.175, 114]
  - [0.2, 67]
odometry_rate: 25
command_type: twist
command_timeout: 0.5
