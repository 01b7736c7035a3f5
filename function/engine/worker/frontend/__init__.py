"""Loads, parses and edits a program. The analysis, the guards, the corrections and the tracer all start from this."""
