"""Reads from a simulation why a field has its value, why a resource is absent, and why an XR is not ready.

Every value and line of source in these answers has its secrets masked.
"""
