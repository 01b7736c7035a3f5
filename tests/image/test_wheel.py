"""The tools as a user installs them: outside the checkout, from the wheel or from a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.programs import ROOT, need

UV = Path(sys.executable).with_name("uv")
RENDER = ("render", "example/xr.yaml", "example/composition.yaml")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files that a build reads, as they are now."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "function", folder / "function", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for arguments in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"]):
        subprocess.run([need("git"), *arguments], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def user(tmp_path):
    """Runs commands in a folder that has only the example, with uv and what that installs on PATH."""
    shutil.copytree(ROOT / "example", tmp_path / "example", symlinks=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/uv").symlink_to(UV)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "XDG_DATA_HOME": str(tmp_path / "data"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "bin"),
        "UV_PYTHON": os.path.realpath(sys.executable),
    }

    def run(*command, code=0):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stderr if code else done.stdout

    return run


def test_the_wheel_renders_tests_and_gets_a_missing_engine(repository, user, tmp_path):
    user("uv", "build", "--wheel", "--out-dir=dist", repository)
    user("uv", "tool", "install", *tmp_path.glob("dist/*.whl"))
    assert len(list(yaml.safe_load_all(user("function-kcl", *RENDER, "--validate")))) > 1
    assert "passed" in user("function-kcl", "test", *tmp_path.glob("example/*.test.yaml"))

    assert "`function-kcl engines install 0.11.2`" in user("function-kcl", *RENDER, "--like=0.11.6", code=2)
    assert user("function-kcl", "engines", "install", "0.11") == "Installed KCL 0.11.2.\n"
    assert len(list(yaml.safe_load_all(user("function-kcl", *RENDER, "--like=0.11.6")))) > 1


def test_a_git_url_installs_and_renders(repository, user):
    user("uv", "tool", "install", f"git+{repository.as_uri()}")
    assert len(list(yaml.safe_load_all(user("function-kcl", *RENDER)))) > 1
