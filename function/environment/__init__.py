"""What providers and people do to a simulated control plane between two reconciles."""
