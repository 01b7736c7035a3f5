"""The `function-kcl` command: one thin module for each subcommand."""
