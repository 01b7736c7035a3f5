"""Generates XRs that an XRD accepts."""
