"""Keeps a program from the variables that are hidden from it and, where there is no Landlock, from the machine's files.

KCL has no hook for either. So `rewrite.py` wraps each expression that may reach one in a call to `plugin.py`, which
checks it when it is evaluated. A program without such an expression is not changed.
"""
