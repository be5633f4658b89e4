"""Writing, reading and analysing rosbag2 recordings."""
