"""Seeded KCL programs and request sequences that attack the fast ways. `make differential` runs many."""
