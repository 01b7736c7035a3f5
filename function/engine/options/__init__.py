"""What a program is given through `option()`."""
