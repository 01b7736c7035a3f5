"""Diff, apply and delete against a Kubernetes API. This is the `cluster` extra: the server imports none of it."""
