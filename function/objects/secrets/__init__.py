"""Recognises the secret values in an object: by being in a Secret, by a field's name, and by a value's shape."""
