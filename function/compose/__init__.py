"""From a program's items to the desired state: plain data in and out. `step.compose` gives the order."""
