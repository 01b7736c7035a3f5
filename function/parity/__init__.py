"""Where function-kcl's ways show: what it loses on the way from KCL to a response, and how it hides errors."""
