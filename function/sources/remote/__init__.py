"""Packages on other machines: one module for each of OCI, git and HTTP, their logins, and keeping them fresh."""
