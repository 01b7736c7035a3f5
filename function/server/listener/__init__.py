"""The gRPC listener, with its addresses and TLS."""
