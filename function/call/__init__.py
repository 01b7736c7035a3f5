"""The parts of one call: the step's input, the annotations on its items, its options and its program."""
