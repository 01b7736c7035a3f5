"""The gate of a pull request. It runs several tools, so it stands above them."""
