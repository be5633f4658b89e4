"""What there is to learn: observation, action, reward, end and score."""
