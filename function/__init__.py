"""A Crossplane composition function that runs KCL."""
