"""The stress run (docs/stress.md)."""
