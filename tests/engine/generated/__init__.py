"""Seeded KCL programs and request sequences that attack the shortcuts. `make differential` runs many."""
