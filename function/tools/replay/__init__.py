"""`replay`: runs a recorded call again, and turns it into a test."""
