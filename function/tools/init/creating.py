"""Works out a new project aside, so that a failure leaves nothing behind, and writes it without overwriting."""

import json
import os
import re
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from function.checking.subject import Subject
from function.common.errors import FunctionError
from function.fn import Function
from function.objects.values import text_at
from function.schemas.xrd import Xrd
from function.settings import Settings
from function.tools.init import files
from function.tools.init.api import plainest_xr, read_api
from function.workspace.folders import Folder
from function.workspace.inputs import Inputs
from function.workspace.jobs import Workspace
from function.workspace.projects.layout import find_project

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")


def has_platform() -> bool:
    return bool(find_project(Path()) or Folder(Path()).files_with("Composition"))


def project_files(file: Path) -> dict[str, str]:
    document, xr = read_api(file)
    xrd = Xrd.of(document, str(file))
    parts = {"names.kind": xrd.kind, "names.plural": text_at(document, "spec", "names", "plural")}
    for field, value in (parts | {"versions, the referenceable one": xrd.referenceable}).items():
        if not _NAME.fullmatch(value):
            raise FunctionError(f"{file}: spec.{field}: it is missing, or is no valid name")
    texts = files.project(xrd)
    if not xr:
        with TemporaryDirectory(prefix="function-kcl-") as scratch, Function(Settings()) as function:
            for name, text in texts.items():
                create(Path(scratch, name), text)
            workspace = Workspace(Inputs(None, next(Path(scratch).glob("apis/*/composition.yaml")), xrd=file))
            job = workspace.job_of(workspace.compositions[0])
            xr = plainest_xr(Subject.of(workspace, job, function), file)
    return texts | files.example(xrd, xr)


def create(path: Path, text: str) -> bool:
    """Return False, and leave it alone, if anything is there."""
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return True


def own_action() -> str | None:
    """Return the Action of the very commit that is installed, if pip took it from GitHub."""
    origin = json.loads(distribution("function-kcl-py").read_text("direct_url.json") or "{}")
    found = re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?$", text_at(origin, "url"))
    commit = text_at(origin, "vcs_info", "commit_id")
    return f"{found[1]}@{commit}" if found and commit else None
