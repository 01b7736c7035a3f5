"""`explain`: why a field has its value, why a resource is absent, and why an XR is not ready."""
