"""Crossplane's side of a pipeline: it calls the steps, answers their requirements, and dresses the result."""
