"""What kpm would do: kcl.mod, its profile and dependencies, and the packages that are on disk already."""
