"""What a program can and cannot reach. Every secret here is one that the test made."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from function.engine.worker import sandbox
from tests.engine.calls import function, giving, run, write
from tests.programs import ROOT, missing


@pytest.fixture(autouse=True)
def _landlock():
    if not sandbox.has_landlock():
        missing("Landlock")


@pytest.fixture
def folder(tmp_path):
    files = {"app/kcl.mod": "", "app/own.txt": "own", "data/open.txt": "open", "tls/tls.key": "the-key"}
    return write(tmp_path, files | {"tls/kcl.mod": "", "tls/main.k": giving('"the-key"')})


def reading(path):
    return giving(f'file.read("{path}")', "import file")


def assert_denied(answer):
    assert "--allow-read" in answer.fatal
    assert "the-key" not in str(answer.response)


@pytest.fixture(params=["fast", "plain"])
def each_way(request, fast, plain):
    return fast if request.param == "fast" else plain


def test_a_program_reads_its_own_package_and_nothing_else(each_way, engine, folder):
    def read(path):
        return run(each_way, write(folder, {"app/main.k": reading(path)}) / "app", spec={"engine": engine})

    (folder / "app/link").symlink_to(folder / "tls/tls.key")
    assert read(folder / "app/own.txt").value == "own"
    for path in (
        folder / "tls/tls.key",
        folder / "app/../tls/tls.key",
        folder / "app/link",
        f"/proc/{os.getpid()}/environ",
    ):
        assert_denied(read(path))


@pytest.mark.parametrize(
    "action",
    [
        'file.write("{0}/new", "x")',
        'file.append("{0}/own.txt", "x")',
        'file.delete("{0}/own.txt")',
        'file.mkdir("{0}/new")',
    ],
)
def test_a_program_writes_nothing(each_way, folder, action):
    app = write(folder, {"app/main.k": giving(action.format(folder / "app"), "import file")}) / "app"
    assert_denied(run(each_way, app))
    assert ((app / "own.txt").read_text(), (app / "new").exists()) == ("own", False)


def test_allow_read_opens_a_path_but_not_the_secrets_under_it(folder):
    with function(allow_read=(folder,), secret_paths=(folder / "tls",)) as it:
        assert run(it, reading(folder / "data/open.txt")).value == "open"
        assert_denied(run(it, reading(folder / "tls/tls.key")))


def test_an_allowed_file_that_is_replaced_stays_readable(folder):
    allowed = folder / "data/open.txt"
    with function(allow_read=(allowed,)) as it:
        assert [run(it, reading(allowed)).value for _ in range(2)] == ["open", "open"]
        (write(folder, {"next": "new"}) / "next").rename(allowed)
        assert run(it, reading(allowed)).value == "new"


def test_no_source_or_dependency_opens_a_secret_folder(folder):
    key = folder / "tls/tls.key"
    write(folder, {"kcl.mod": "", "above.k": reading(key)})
    (folder / "alias").symlink_to(folder / "tls")
    with function(secret_paths=(folder / "tls",)) as it:
        answers = [run(it, folder / source) for source in ("above.k", "tls", "alias")]
        for path in (folder, folder / "tls", folder / "alias"):
            answers.append(run(it, reading(key), spec={"dependencies": f'd = {{ path = "{path}" }}'}))
    assert all(answer.fatal and "the-key" not in str(answer.response) for answer in answers)


def test_a_program_cannot_read_another_from_the_cache(fast):
    other = run(fast, giving("file.current()", "import file  # the-key")).value
    assert_denied(run(fast, reading(other)))


def test_engine_processes_start_without_the_hidden_variables(monkeypatch):
    monkeypatch.setenv("API_KEY", "hush")
    others = set(psutil.Process().children())
    with function() as it:
        run(it, giving(1))
        (zygote,) = set(psutil.Process().children()) - others
        assert "API_KEY" not in zygote.environ()


def test_engine_processes_inherit_no_descriptors(tmp_path):
    others = set(psutil.Process().children(recursive=True))
    with (tmp_path / "open").open("w") as file, socket.create_server(("127.0.0.1", 0)) as listener, function() as it:
        os.set_inheritable(file.fileno(), True)
        listener.set_inheritable(True)
        run(it, giving(1))
        engines = set(psutil.Process().children(recursive=True)) - others
        held = [psutil.Process(each.pid) for each in engines if each.is_running()]
        assert held
        for process in held:
            try:
                assert (process.open_files(), process.net_connections("inet")) == ([], [])
            except psutil.NoSuchProcess:
                continue


def test_engine_processes_cannot_make_a_socket():
    code = "import socket, function.engine.worker.sandbox as it; print(it.forbid_connections()); socket.socket()"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=False)
    assert (ran.stdout, ran.stderr.splitlines()[-1]) == ("\n", "PermissionError: [Errno 13] Permission denied")
