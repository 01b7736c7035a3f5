"""Reads a user's files into what the simulator needs, and decides what runs each step on this machine."""
