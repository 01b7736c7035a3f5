"""Projects of `up` and of the `crossplane` CLI: their layout, their dependencies, and the models that they lack."""
