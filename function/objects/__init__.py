"""Kubernetes objects as plain data: identity, field paths, differences and secrets."""
