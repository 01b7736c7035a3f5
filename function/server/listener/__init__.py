"""Where and how calls come in."""
