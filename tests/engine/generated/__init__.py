"""Seeded KCL programs and request sequences that attack the fast ways. `make fuzz` runs many; see __main__.py."""
