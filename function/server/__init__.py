"""Serves the function to Crossplane: gRPC, TLS, health, metrics and shutdown."""
