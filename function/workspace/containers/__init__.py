"""Runs the images of other functions with Docker or podman, as `crossplane render` does."""
