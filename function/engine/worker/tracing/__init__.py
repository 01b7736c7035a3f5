"""Follows a run that KCL has made through the program's syntax tree, to learn where each value came from.

KCL cannot tell that, and prints added to a program cannot follow a value through merges, schemas and lazy reads. So
this package retraces the run with values that carry their causes, and asks the real KCL for each built-in function.
It gives no answer of its own: a trace counts only if it arrives at the output that KCL gave. Only tools load it.
"""
