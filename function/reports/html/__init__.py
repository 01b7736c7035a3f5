"""One self-contained page that draws XRs and their resources. Only `page.py` loads the libraries that it takes."""
