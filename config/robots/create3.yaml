# iRobot Create 3. Needs irobot_create_msgs. It has no sensors at its sides or behind it.
body_diameter: 0.328
body_height: 0.093
wheel_radius: 0.03575
wheel_separation: 0.233
max_wheel_speed: 0.306
max_wheel_acceleration: 0.9
control_rate: 10
sensor_rate: 62
sensor_bearings: [65.3, 38, 20, 3, -14.25, -34, -65.3]
sensor_insets: 0.01
sensor_width: 10
sensor_reach: 0.16
penalty_distance: 0.11
range_topics: [ir_intensity]
range_type: IrIntensityVector
sensor_frames:
  - ir_intensity_side_left
  - ir_intensity_left
  - ir_intensity_front_left
  - ir_intensity_front_center_left
  - ir_intensity_front_center_right
  - ir_intensity_front_right
  - ir_intensity_right
calibration:  # the curve of iRobot's simulator, for a bright wall; a dark one returns far less
  - [0.01, 2667]
  - [0.02, 2032]
  - [0.03, 1548]
  - [0.045, 1030]
  - [0.06, 685]
  - [0.075, 456]
  - [0.09, 303]
  - [0.11, 176]
  - [0.13, 102]
  - [0.15, 59]
  - [0.17, 34]
hazard_vector_topics: [hazard_detection]  # bumps, cliffs, wheel drops and its own reflexes
odometry_rate: 20
command_type: auto  # the robot takes Twist; its simulator takes TwistStamped
command_timeout: 0.5
