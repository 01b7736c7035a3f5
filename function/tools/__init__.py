"""The tools for people. Each asks the model of Crossplane one question, and the server imports none."""
