"""Benchmarks. They measure speed and memory, which the tests never do."""
