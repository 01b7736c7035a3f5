"""Judges rounds. Nothing here is random, so a saved test is judged as its finding was."""
