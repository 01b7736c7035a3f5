"""`engines`, with a folder of wheels as the user's package index."""

import hashlib
import zipfile

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.common.errors import FunctionError
from function.engine import versions
from function.like.quirks import ENGINES
from function.tools.engines import install


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Returns the one wheel that pip can find, which calls itself kcl-lib 0.13.2."""
    (folder := tmp_path / "index").mkdir()
    with zipfile.ZipFile(wheel := folder / "kcl_lib-0.13.2-py3-none-any.whl", "w") as archive:
        archive.writestr("kcl_lib/__init__.py", "")
        archive.writestr("kcl_lib-0.13.2.dist-info/METADATA", "Metadata-Version: 2.1\nName: kcl-lib\nVersion: 0.13.2\n")
        archive.writestr("kcl_lib-0.13.2.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("kcl_lib-0.13.2.dist-info/RECORD", "")
    for name, value in {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder, "XDG_DATA_HOME": tmp_path / "data"}.items():
        monkeypatch.setenv(name, str(value))
    return wheel


def engines(*arguments):
    return CliRunner().invoke(cli, ["engines", *arguments], catch_exceptions=False).stdout


def test_a_file_with_another_hash_is_refused_and_leaves_nothing(index, capfd):
    with pytest.raises(FunctionError, match=r"KCL 0\.13\.2 was not installed"):
        install.install("0.13.2")
    assert "DO NOT MATCH THE HASHES" in capfd.readouterr().err
    assert list(versions.user_folder().iterdir()) == []


def test_an_engine_is_installed_once_and_again_when_it_is_damaged(index, tmp_path, monkeypatch):
    (tmp_path / "0.13.2.txt").write_text(
        f"kcl-lib==0.13.2 --hash=sha256:{hashlib.sha256(index.read_bytes()).hexdigest()}"
    )
    monkeypatch.setattr(install, "_HASHES", tmp_path)
    assert engines("list") == "0.12.3  the default\n0.13.2  not installed\n"
    assert engines("install", "0.13", "v0.13.2") == "Installed KCL 0.13.2.\nKCL 0.13.2 is already installed.\n"
    folder = versions.installed([])["0.13.2"]
    assert f"0.13.2  {folder}" in engines("list")
    (folder / "kcl_lib").rename(folder / "other")
    assert engines("install", "0.13.2") == "Installed KCL 0.13.2.\n"


def test_the_default_engine_is_the_one_that_its_series_means():
    assert install.install("0.12") == ("0.12.3", False)


@pytest.mark.parametrize("version", ["", "0", "0.1", "0.9.3", "../0.13.2", "latest"])
def test_an_unknown_version_lists_the_known_ones(version):
    with pytest.raises(FunctionError, match=r"it can install 0\.11\.0, "):
        install.install(version)


def test_every_engine_that_like_needs_can_be_installed():
    assert set(ENGINES.values()) <= {*install.available(), *versions.installed([])}
