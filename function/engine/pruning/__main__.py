"""`python -m function.engine.pruning FOLDER...` bakes the indexes of the packages in an image."""

import argparse
from pathlib import Path

from function.engine.pruning import index

parser = argparse.ArgumentParser(prog="python -m function.engine.pruning", description=index.bake.__doc__)
parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
folders = parser.parse_args().folders
if missing := [folder for folder in folders if not folder.is_dir()]:
    parser.error(f"{missing[0]} is not a folder")
try:
    index.bake(folders)
except OSError as error:
    parser.error(f"{error.filename}: {error.strerror}")
