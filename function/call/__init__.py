"""What one call is: the step's input, the annotations on its items, its caller and its program."""
