# TurtleBot3 Burger with ROBOTIS-GIT/turtlebot3, and an LDS-01 or LDS-02 scanner.
body_diameter: 0.21
body_height: 0.19
ground_clearance: 0.01
sensor_height: 0.17
wheel_radius: 0.033
wheel_separation: 0.16
max_wheel_speed: 0.22
max_wheel_acceleration: 1.0
control_rate: 5  # one command for each scan
sensor_bearings: [0, 30, 60, 90, 120, 150, 180, -150, -120, -90, -60, -30]
sensor_width: 30
sensor_reach: 0.4
penalty_distance: 0.2
range_noise: 0.008
range_topics: [scan]
range_type: LaserScan
scan_position: [-0.032, 0]
sensor_min_range: 0.16  # the LDS-02; the LDS-01 measures from 0.12
sensor_max_range: 3.5
nothing_seen: [0, nan, inf]  # LDS-01, LDS-02, Gazebo
too_near: nothing_seen
odometry_rate: 20
command_type: auto  # Twist on Humble, TwistStamped from Jazzy on
