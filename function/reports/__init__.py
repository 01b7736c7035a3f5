"""The files that more than one tool writes."""
