"""`test`: runs test files, a project's tests and KCL's unit tests."""
