"""Static analysis of a program's syntax tree, which decides the shortcuts that are safe for it."""
