"""From a program's output to its items: the step between the engine and composing."""
