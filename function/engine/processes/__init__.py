"""The function's side of engine processes: starting, sharing, limiting and keeping them."""
