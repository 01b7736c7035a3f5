"""Plays the providers and Kubernetes' own controllers: what they write to a resource once it exists."""
