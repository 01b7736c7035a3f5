"""What is on a user's disk."""
