"""Typed KCL from CRDs and OpenAPI, with the import paths, schema names and defaults of `up` and `crossplane`."""
