"""The stress run (docs/evidence.md)."""
