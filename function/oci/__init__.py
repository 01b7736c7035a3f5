"""The client of OCI registries. It knows neither the package cache nor where logins come from."""
