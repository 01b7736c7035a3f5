"""The API server's checks of objects and of CRDs. `objects` runs those of an object in order."""
