"""The output formats that several tools share, side by side."""
