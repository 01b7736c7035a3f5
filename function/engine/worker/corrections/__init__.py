"""Rewrites a program so that the KCL engine gives the answer that the language defines.

The engine runs statements again when it reads a variable lazily, and looks names up in a lambda's callers' scopes.
Each module here removes one such fault from the program's text, or refuses the program. `rewrite.py` runs them all, and
docs/reference/engines.md lists the faults for users.
"""
