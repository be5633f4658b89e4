"""Thin rclpy adapters, and the table of which nodes make which system."""
