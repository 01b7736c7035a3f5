"""What Crossplane does around a function, as pure steps on plain data. It knows nothing of files or API servers."""
