"""A real control plane for tests: the network it is shut in, its processes, and a hand in its cluster."""
