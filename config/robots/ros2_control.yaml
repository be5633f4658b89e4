# Any base under ros2_control's diff_drive_controller, with a laser scanner. The sizes are an
# example: give your own in a file that starts with "based_on: ros2_control".
body_diameter: 0.36
wheel_radius: 0.05
wheel_separation: 0.3
max_wheel_speed: 0.3
max_wheel_acceleration: 1.0
control_rate: 10
sensor_bearings: [0, 30, 60, 90, 120, 150, 180, -150, -120, -90, -60, -30]
sensor_width: 30
sensor_reach: 0.5
penalty_distance: 0.22
range_noise: 0.008
range_topics: [scan]
range_type: LaserScan
sensor_min_range: 0.15
sensor_max_range: 12
odometry_topic: diff_drive_controller/odom
odometry_rate: 50
command_topic: diff_drive_controller/cmd_vel
command_type: twist_stamped
command_timeout: 0.5
