"""The API server's checks that are not CEL rules. `function.schemas.validation` puts them in order."""
