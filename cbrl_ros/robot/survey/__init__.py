"""What a robot's own readings and motion show about its sensors."""
