"""The rules of `function-kcl check`. Each module here defines one, as `RULE`, and is found without being listed."""
