"""Runs KCL in other processes."""
