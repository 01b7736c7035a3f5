"""`--record`: keeps failed calls for `function-kcl replay`."""
