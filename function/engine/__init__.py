"""Runs KCL in other processes, since a program can crash the engine, loop for ever or use up all memory.

`engines.Engines` is its entry point. The package itself imports nothing, because the engine processes load it too.
"""
