"""What the API server knows of a kind, and its verdict on an object. Nothing here reads a user's files or logs."""
