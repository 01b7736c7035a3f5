"""The control plane, simulated: objects in a store, and reconciles until nothing changes. Each tool reads the trace."""
