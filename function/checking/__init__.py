"""Holds the reconciles of an XR against rules. Nothing here is random, so a saved test is judged as its finding was."""
