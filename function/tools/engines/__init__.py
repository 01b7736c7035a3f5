"""`engines`: installs other versions of KCL for this user."""
