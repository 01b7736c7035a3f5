"""Kubernetes' own kinds. Go code decodes and checks those, so their OpenAPI tells only a part."""
