"""All that `--like` changes: function-kcl's quirks by release, and the code that reproduces the larger ones."""
