"""What a program's syntax tree tells of it."""
