"""The commands for people, one package each. Most are views of the simulator, and the server imports none."""
