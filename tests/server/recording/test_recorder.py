import base64
import json
import threading

import pytest
from structlog.testing import capture_logs

from function.common.errors import FunctionError
from function.outcome import Outcome
from function.server.recording.document import record
from function.server.recording.recorder import Recorder
from function.settings import Settings
from function.settings.server import RecordSettings
from tests.engine.calls import function, send, write
from tests.server.calls import ECHO, failure
from tests.server.running import eventually, request, running


@pytest.fixture(scope="module")
def fn():
    with function() as it:
        yield it


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def recorded(fn, req, settings=Settings()):  # noqa: B008
    return record(send(fn, req).outcome, settings)


def kept(folder, messages, count=100, size=2**20, req=None):
    """Record a failure for each message, and return those that the folder then holds."""
    recorder, stopped = Recorder(RecordSettings(folder, count, size), Settings()), threading.Event()
    for message in messages:
        recorder.offer(Outcome(req or request("x"), None, failure=FunctionError(message)))
    stopped.set()
    recorder.keep_writing(stopped, lambda: True)
    return sorted(json.loads(file.read_bytes())["failure"] for file in folder.glob("*.recording.json"))


def test_the_server_keeps_each_failure_once_and_survives_losing_the_folder(tmp_path):
    folder = tmp_path / "new" / "calls"
    with running(f"--record={folder}", f"--allow-read={tmp_path}") as server:
        for req in (request(ECHO), *[request('assert False, "no"')] * 3):
            server.run(req)
        (line,) = eventually(lambda: server.events("call recorded"))
        (file,) = folder.iterdir()
        assert (str(file), file.name[:10], file.stat().st_mode & 0o777) == (line["file"], "xapp-demo-", 0o600)
        assert json.loads(file.read_text())["failure"] == "prog.k:1: no"

        reading = request(f'import file\nitems = [file.read("{file}")]')
        assert "Permission denied" in failure(reading, server.run(reading))
        eventually(lambda: server.metric("recordings_total") == 2)
        folder.rename(tmp_path / "gone")
        other = request('assert False, "other"')
        assert failure(other, server.run(other)) == "prog.k:1: other"
        eventually(lambda: server.events("call not recorded") and server.metric("recordings_dropped_total"))


def test_no_secret_is_written(fn):
    secret = {"apiVersion": "v1", "kind": "Secret", "data": {"k": encoded("hush-required")}}
    details = {"connectionDetails": {"p": encoded("hush-detail"), "weak": encoded("secret")}}
    req = request(
        'import base64\nassert False, "got " + base64.decode(option("params").ocds.db.ConnectionDetails.p)',
        spec={"credentials": {"username": "u", "password": "hush-input"}, "params": {"s": secret}},
        observed={"composite": {"connectionDetails": {"p": encoded("hush-xr")}}, "resources": {"db": details}},
        desired={
            "composite": {"connectionDetails": {"p": encoded("hush-desired")}},
            "resources": {
                "s": {"resource": {"kind": "Secret", "stringData": {"k": "hush-detail", "own": "hush"}}},
                "app": {"resource": {"url": "db://u:hush-detail@host", "raw": encoded("hush-step")}},
            },
        },
        context={"copied": "hush-required"},
        requiredResources={"r": {"items": [{"resource": secret}]}},
        extraResources={"e": {"items": [{"resource": secret}]}},
        credentials={
            "api": {"credentialData": {"data": {"token": encoded("hush-step")}}},
            "kcl-registry": {"credentialData": {"data": {"password": encoded("hush-registry")}}},
        },
    )
    document = recorded(fn, req)
    text, got = json.dumps(document), document["request"]
    assert "hush" not in text
    assert encoded("hush-x")[:6] not in text
    digest = base64.b64decode(got["observed"]["resources"]["db"]["connectionDetails"]["p"]).decode()
    assert document["failure"] == f"prog.k:2: got {digest}"
    assert got["desired"]["resources"]["s"]["resource"]["stringData"]["k"] == digest
    assert got["desired"]["resources"]["app"]["resource"]["url"] == f"db://u:{digest}@host"
    assert list(got["credentials"]) == ["api"]


def test_a_password_that_was_applied_and_is_now_observed_is_not_written(fn):
    details = {"password": encoded("hush-4-the-db"), "host": encoded("db.example.org")}
    secret = {"kind": "Secret", "data": {"token": encoded("hush-4-the-api")}}
    values = {"url": "db://u:hush-4-the-db@db.example.org", "token": "hush-4-the-api"}
    observed = {"resources": {"db": {"connectionDetails": details}, "chart": {"resource": {"values": values}}}}
    required = {"r": {"items": [{"resource": secret}, {"resource": values}]}}
    document = recorded(fn, request("assert False", observed=observed, requiredResources=required))
    assert "hush" not in json.dumps(document)
    got = document["request"]["observed"]["resources"]
    digest = base64.b64decode(got["db"]["connectionDetails"]["password"]).decode()
    assert got["chart"]["resource"]["values"]["url"] == f"db://u:{digest}@db.example.org"


def test_a_password_that_is_in_no_secret_is_not_written_either(fn):
    source = '_default = {password = "in-the-program"}\nassert False, option("params").oxr.spec.password'
    env = [{"name": "API_TOKEN", "value": "hush-env"}, {"name": "ADMIN_PASSWORD", "value": "in-the-program"}]
    chart = {"resource": {"values": "auth:\n  password: hush-chart\n", "env": env, "copy": "-phush-the-xr"}}
    req = request(
        source,
        spec={"params": {"apiKey": "hush-params"}},
        observed={"composite": {"resource": {"spec": {"password": "hush-the-xr"}}}, "resources": {"chart": chart}},
        desired={"resources": {"chart": chart}},
        context={"url": "postgres://app:hush-url@db"},
    )
    document = recorded(fn, req)
    got = document["request"]
    assert "hush" not in json.dumps(document)
    assert document["failure"] == f"prog.k:2: {got['observed']['composite']['resource']['spec']['password']}"
    assert got["input"]["spec"]["source"] == source
    assert got["observed"]["resources"]["chart"] == got["desired"]["resources"]["chart"]
    assert got["observed"]["resources"]["chart"]["resource"]["env"][1] == env[1]


@pytest.mark.parametrize(
    "given",
    [
        {"spec": {"source": "https://u:hush@example.org/p.tgz?token=hush&archive=tgz"}},
        {"spec": {"source": "git::ssh://example.org/p?sshkey=hush&ref=v1"}},
        {"spec": {"source": "a = 1", "dependencies": 'p = { git = "https://u:hush@example.org/p" }'}},
        {"spec": {"source": " https://u:hush@example.org/p.k"}},
        {"spec": {"source": "HTTPS://example.org/p.k?token=hush"}},
        {"spec": {"source": "ssh://u:hush@example.org/p"}},
        {"spec": {"source": "u:hush@example.org/p"}},
        {"spec": {"source": "git::u:hush@example.org/p"}},
        {"spec": {"source": "https://u:a/hush@example.org/p.k"}},
        {"spec": {"source": "a = 1", "dependencies": 'p = { git = "https://u:a/hush@example.org/p" }'}},
        {"source": "oci://u:hush@example.org/p", "credentials": {"password": "hush"}, "spec": 1},
        {},
    ],
)
def test_no_login_is_written(given):
    settings = Settings(default_source="oci://u:hush@example.org/p")
    text = json.dumps(record(Outcome(request("", input=given), None, failure=FunctionError("no")), settings))
    assert "hush" not in text
    assert "example.org/p" in text


def test_of_a_package_only_its_code_and_the_files_that_it_names(fn, tmp_path):
    files = {"kcl.mod": "", "main.k": 'assert False, "named.txt, link.txt"', "lib/a.k": "", "named.txt": "é\r\n"}
    write(tmp_path / "p", files | {"other.txt": "", ".git/x.k": "", "a_test.k": ""})
    (tmp_path / "p" / "link.txt").symlink_to(write(tmp_path, {"outside": "hush"}) / "outside")
    document = recorded(fn, request(str(tmp_path / "p" / "main.k")))
    assert (document["source"], document["files"]) == ("main.k", files)
    write(tmp_path / "p", {"lib/large.k": "#" * 2**20})
    assert "files" not in recorded(fn, request(str(tmp_path / "p")))


def test_the_oldest_go_and_nothing_else(tmp_path):
    write(tmp_path, {"notes.json": ""})
    for message in "abc":
        assert message in kept(tmp_path, message, count=2)
    assert len(kept(tmp_path, "", count=2)) == 2
    assert kept(tmp_path, "d", size=600) == ["d"]
    assert len(list(tmp_path.iterdir())) == 2
    assert (tmp_path / "notes.json").exists()


def test_what_is_too_large_or_too_much_is_dropped(tmp_path):
    with capture_logs() as lines:
        assert kept(tmp_path, "a", size=100) == kept(tmp_path, "a", req=request("#" * 2**22)) == []
    assert [line["error"] for line in lines] == [
        "it is larger than 100 bytes (--record-size)",
        "the request is larger than 4 MiB",
    ]
    assert len(kept(tmp_path, map(str, range(40)))) == 16


def test_a_folder_that_cannot_be_written_stops_the_start(tmp_path):
    with pytest.raises(FunctionError, match=r"--record .*: cannot write there: Not a directory"):
        kept(write(tmp_path, {"file": ""}) / "file" / "calls", "")
