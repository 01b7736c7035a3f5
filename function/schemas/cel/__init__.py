"""`x-kubernetes-validations`: CEL rules, run by cel-expr-python in a process of its own."""
