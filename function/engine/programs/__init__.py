"""What the function works out once for each program, and keeps until its files change."""
