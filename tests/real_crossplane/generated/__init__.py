"""Random edits of small platforms: planned, applied under the real Crossplane, and compared."""
