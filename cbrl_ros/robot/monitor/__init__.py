"""Whether a robot moves as commanded, judged by its odometry and its ranges."""
