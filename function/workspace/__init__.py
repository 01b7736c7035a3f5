"""What is on a user's disk, read into the model of Crossplane, and what runs each step there."""
