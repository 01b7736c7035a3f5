"""Makes packages, as folders, archives and git repositories, and asks for them."""

import io
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass

import pytest

from function.call.input import parse_input
from function.common.errors import FunctionError, TransientError
from tests.programs import need

INSECURE = {"krm.kcl.dev/allow-insecure-source": "true"}


@dataclass
class Link:
    target: str
    kind: bytes = tarfile.SYMTYPE


def mod(name, version="1.0.0", dependencies=""):
    return f'[package]\nname = "{name}"\nversion = "{version}"\n[dependencies]\n{dependencies}\n'


def package(name, version="1.0.0", dependencies="", *, says=None, under=""):
    """A package whose main.k is `says`, by default its name and version."""
    return {f"{under}kcl.mod": mod(name, version, dependencies), f"{under}main.k": says or f"{name} {version}"}


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            (folder / name).symlink_to(content.target)
        else:
            (folder / name).write_bytes(_bytes(content))
    return folder


def tar(files, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, Link):
                member.type, member.linkname = content.kind, content.target
                archive.addfile(member)
            else:
                member.size = len(_bytes(content))
                archive.addfile(member, io.BytesIO(_bytes(content)))
    return data.getvalue()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            if isinstance(content, Link):
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o120777 << 16
                archive.writestr(member, content.target)
            else:
                archive.writestr(name, content)
    return data.getvalue()


class Repo:
    def __init__(self, folder, files):
        self.folder = folder
        self.url = folder.as_uri()
        folder.mkdir(parents=True)
        self.git("init", "-b", "main")
        self.first = self.commit(files)

    def git(self, *arguments):
        command = [need("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files):
        write(self.folder, files)
        self.git("add", "--", *files)
        self.git("commit", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def add_submodule(self, path, url, commit):
        self.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        return self.commit({".gitmodules": f'[submodule "{path}"]\npath = {path}\nurl = {url}\n'})


def kcl_input(source="items = []", *, annotations=None, **spec):
    return parse_input({"metadata": {"annotations": annotations or {}}, "spec": {"source": str(source), **spec}}, "")


def load(sources, source="items = []", *, secret=None, **spec):
    data = secret and {name: value.encode() for name, value in secret.items()}
    return sources.program(kcl_input(source, **spec), data)


def says(program):
    return " + ".join(entry.read_text() for entry in program.entries)


def imports(program):
    return {name: (folder / "main.k").read_text() for name, folder in program.packages}


def failure(sources, source="items = []", *, kind=FunctionError, **spec):
    """Return the message of a failure, which is transient only if that is the kind."""
    with pytest.raises(FunctionError) as caught:
        load(sources, source, **spec)
    assert isinstance(caught.value, TransientError) == (kind is TransientError), caught.value
    assert (caught.value.kind == "outage") == (kind is TransientError and "its checksum" not in str(caught.value))
    return str(caught.value)


def trees(sources):
    return sorted(path.name for path in (sources.store.folder / "trees").iterdir())
