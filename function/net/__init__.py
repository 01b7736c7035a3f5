"""Fetching from other machines, within limits of time and size. Whatever makes a request builds on this."""
