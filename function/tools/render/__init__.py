"""`render`: prints the resources that a Composition makes of an XR."""
