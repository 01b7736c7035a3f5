"""Plumbing that knows nothing of Crossplane: errors, logs, units, messages and YAML."""
