"""Compares this function's answer with the one that function-kcl would give."""
