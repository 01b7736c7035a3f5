"""What the server's own process reads on an input's say-so stays out of the secret folders."""

import os
import tempfile
from pathlib import Path

import pytest

from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from tests.sources.packages import Link, Repo, package, tar, write
from tests.sources.test_end_to_end import names, run

REFUSED = ": the path leads into a secret folder; to open it, give that path to --allow-read"


@pytest.fixture
def secret(tmp_path):
    return tmp_path / "tls"


@pytest.fixture
def inputs(tmp_path, secret):
    """Each gives the name "planted" if it gets in."""
    app = package("app", says=names('"planted"'))
    write(secret, {"p.tar": tar(app), "s.yaml": "kcl_options: [{key: z, value: planted}]", "bare/a.k": app["main.k"]})
    repo = Repo(secret / "g.git", app)
    Repo(tmp_path / "outer", {"x": ""}).add_submodule("sub", repo.url, repo.first)
    write(tmp_path, {"link.tar": Link(secret / "p.tar"), "linked/.git": Link(repo.folder / ".git")})
    importing = names("app.items[0].metadata.name", imports="import app")
    return {
        "a folder": {"source": secret / "bare"},
        "an archive": {"source": secret / "p.tar"},
        "a link": {"source": tmp_path / "link.tar"},
        "a repository": {"source": f"git::{repo.url}"},
        "a repository without its suffix": {"source": f"git::{secret}/g"},
        "a linked .git": {"source": f"git::{tmp_path}/linked"},
        "a submodule": {"source": f"git::{tmp_path}/outer//sub"},
        "a settings file": {"source": names('option("z")'), "config": {"settings": [f"{secret}/s.yaml"]}},
        "a path dependency": {"source": importing, "dependencies": f'app.path = "{secret}/p.tar"'},
        "a git dependency": {"source": importing, "dependencies": f'app.git = "{repo.url}"'},
    }


def answers(inputs, cache_dir, **engine):
    with Function(Settings(SourceSettings(cache_dir), EngineSettings(**engine))) as function:
        return {name: run(function, **spec) for name, spec in inputs.items()}


def assert_refused(answers):
    assert {name: answer[-len(REFUSED) :] for name, answer in answers.items()} == dict.fromkeys(answers, REFUSED)


def test_a_secret_folder_is_closed_even_if_the_one_above_is_allowed(inputs, secret, tmp_path):
    assert_refused(answers(inputs, tmp_path / "cache", secret_paths=(secret,), allow_read=(tmp_path,)))


def test_a_well_known_one_is_closed_by_whatever_name(inputs, secret, tmp_path, monkeypatch):
    monkeypatch.setenv("TLS_SERVER_CERTS_DIR", str(write(tmp_path, {"alias": Link(secret)}) / "alias"))
    assert_refused(answers(inputs, tmp_path / "cache"))


def test_allow_read_opens_it_or_one_path_in_it(inputs, secret, tmp_path):
    opened = answers(inputs, tmp_path / "cache", secret_paths=(secret,), allow_read=(secret,))
    assert opened == {name: ["planted"] for name in inputs}
    partly = answers(inputs, tmp_path / "other-cache", secret_paths=(secret,), allow_read=(secret / "bare",))
    assert partly.pop("a folder") == ["planted"]
    assert_refused(partly)


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no /dev/shm")
def test_the_cache_and_kpms_folder_may_lie_in_one(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "lib", package("lib", says='name = "fetched"'))
    spec = {"source": names("lib.name", imports="import lib"), "dependencies": f'lib.git = "{repo.url}"'}
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.setenv("KCL_PKG_PATH", folder)
        assert answers({"": spec}, Path(folder, "cache")) == {"": ["fetched"]}
