"""`plan`: what an edit does to each XR, as the difference between two traces of the simulator."""
