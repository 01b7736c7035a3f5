"""Orphaning, adopting and handing over the external resources behind managed resources."""
