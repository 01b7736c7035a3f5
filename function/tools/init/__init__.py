"""`init`: a working project from an XRD or an XR."""
