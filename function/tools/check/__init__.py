"""`check`: searches for an XR, and a history of its resources, that breaks a rule."""
