"""When a composed resource is created, ready, restarted and deleted."""
