"""The client of a Kubernetes API server. It needs the `cluster` extra."""
