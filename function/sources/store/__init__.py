"""The package cache on disk, and the ways in which a tree of files gets into it."""
