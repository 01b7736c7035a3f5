"""`gate` in a job of GitHub or GitLab, whose API is a server on loopback."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from click.testing import CliRunner

from function.cli.main import cli
from function.common import yamlio
from function.gate.pull_requests import TOKEN_VARIABLE, comment, pull_request
from tests.files import write
from tests.tools.plan.planning import DB, WEB
from tests.tools.plan.platforms import composing, xr, xrd
from tests.tools.plan.test_against import commit, git

ROOT = Path(__file__).parents[2]
MARKER = "<!-- function-kcl gate -->"
QUICK = ["--cases", "1", "--generate", "0", "--workers", "1"]
READY = {"step": "ready", "functionRef": {"name": "function-auto-ready"}}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/user":
            return self.answer(200 if self.server.user else 403, self.server.user)
        start = (int(self.path.rpartition("=")[2]) - 1) * 100
        return self.answer(200, self.server.comments[start : start + 100])

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer may-write":
            return self.answer(403, {})
        self.server.writes.append((self.command, self.path, body["body"]))
        return self.answer(200, {})

    do_PATCH = do_PUT = do_POST

    def answer(self, status, value):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.user, server.comments, server.writes = None, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def compose(items, file="apis/app/composition.yaml", kind="XApp"):
    made = composing(items, kind)
    made["spec"]["pipeline"].append(READY)
    write(file, made)


def sha(revision):
    return subprocess.check_output(["git", "rev-parse", revision], text=True).strip()


@pytest.fixture
def job(tmp_path, monkeypatch, api):
    """Return a function that makes GitHub's trial merge of the working tree's edit, and sets up its job."""
    for name in [each for each in os.environ if each.startswith(("GITHUB_", "CI_MERGE_REQUEST_"))]:
        monkeypatch.delenv(name)  # These tests may run in such a job themselves.
    (tmp_path / "checkout").mkdir()
    monkeypatch.chdir(tmp_path / "checkout")
    write("apis/definitions.yaml", xrd("XApp", default=1), xrd("XPart"))
    compose(DB)
    compose("this does not compile", "apis/untouched.yaml", "XPart")
    write("teams/a.yaml", xr("a"))
    commit()

    def start(token="may-write"):
        base = sha("HEAD")
        commit()
        head = sha("HEAD")
        git("checkout", "-q", base)
        git("merge", "--no-ff", "-m", "trial", head)
        event = {"number": 7, "title": "$(touch x)", "base": {"sha": "0" * 40}, "head": {"sha": head}}
        (tmp_path / "event").write_text(json.dumps({"pull_request": event}))
        github = {"ACTIONS": "true", "EVENT_NAME": "pull_request", "REPOSITORY": "o/r", "API_URL": api.url}
        github |= {"EVENT_PATH": tmp_path / "event", "STEP_SUMMARY": tmp_path / "summary"}
        for name, value in github.items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        monkeypatch.setenv(TOKEN_VARIABLE, token)

    return start


def gate(*flags):
    return CliRunner().invoke(cli, ["gate", *QUICK, *flags], catch_exceptions=False)


def test_a_deletion_is_in_the_comment_the_summary_and_at_its_line(job, api):
    compose(WEB)
    job()
    done = gate("--sarif", "../sarif")
    [(method, path, body)] = api.writes
    assert (done.exit_code, method, path) == (1, "POST", "/repos/o/r/issues/7/comments"), done.output
    assert body == f"{MARKER}\n{Path('../summary').read_text()}"
    assert "### DELETE" in body
    assert "0 findings in 1 Composition" in body
    commands = [line.partition("::DELETE")[0] for line in done.stdout.splitlines() if line.startswith("::")]
    assert commands[0].startswith("::stop-commands::")
    assert "::error file=apis/app/composition.yaml,line=25,title=plan/delete" in commands  # Its successor's key.
    results = json.loads(Path("../sarif").read_text())["runs"][0]["results"]
    assert {each["ruleId"]: each["level"] for each in results} == {"plan/delete": "error", "plan/create": "warning"}


def test_a_deletion_is_an_error_although_its_key_is_made_of_each_xr_s_name(job):
    Path("apis/untouched.yaml").unlink()
    compose(f'{DB}, made(p.oxr.metadata.name + "-cache")')
    write("teams/b.yaml", xr("b"))
    commit()
    compose(DB)
    gate("--against", "HEAD", "--sarif", "../sarif")
    [result] = json.loads(Path("../sarif").read_text())["runs"][0]["results"]
    assert (result["level"], "DELETE 2 XRs: <name>-cache" in result["message"]["text"]) == ("error", True)


def test_a_fork_s_run_has_the_verdict_and_the_summary(job, api):
    write("teams/a.yaml", xr("a", 2))
    job("may-only-read")
    done = gate()
    assert (done.exit_code, api.writes) == (0, []), done.output
    assert "wrote no comment: the API answered 403" in done.stderr
    assert "no Composition is touched" in Path("../summary").read_text()
    assert "may-only-read" not in done.output


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("function-kcl.yaml", "version: 1\nschema: x", "did you mean schemas"),
        ("function-kcl.baseline.yaml", "version: 2", "baselines of version 1"),
        ("a.test.yaml", "version: 1", "tests is required"),
    ],
)
def test_a_bad_file_is_an_error_that_the_comment_names(job, api, file, text, cause):
    Path(file).write_text(text)
    job()
    assert (gate().exit_code, cause in api.writes[0][2]) == (2, True), api.writes


def test_the_action_s_script_takes_its_inputs_as_data(job, api, tmp_path):
    steps = yamlio.read(ROOT / "action.yml")[0].value["runs"]["steps"]
    assert not any("${{" in each.get("run", "") for each in steps)
    compose(WEB)
    job()
    (tmp_path / "function-kcl").symlink_to(Path(sys.executable).parents[1])
    inputs = {"AGAINST": "a b; $(touch x)", "FAIL_ON": "delete", "SNAPSHOT": "", "SARIF": "../a b.sarif"}
    environment = os.environ | inputs | {"RUNNER_TEMP": str(tmp_path)}
    done = subprocess.run(["bash", "-ec", steps[-1]["run"]], env=environment, capture_output=True, text=True)
    assert (done.returncode, Path("x").exists(), Path("../a b.sarif").exists()) == (2, False, True), done.stderr
    assert 'has no revision "a b; $(touch x)"' in api.writes[0][2]


def test_the_revision_runs_under_its_own_settings(job):
    write("function-kcl.yaml", {"version": 1})
    Path("apis/untouched.yaml").unlink()
    commit()
    write("function-kcl.yaml", {"version": 1, "like": "0.12.2"})
    assert "differs from" not in gate("--against", "HEAD").stdout


def test_only_our_own_comment_is_replaced_on_any_page(job, api):
    compose(WEB)
    job()
    api.comments = [{"id": number, "user": {"type": "User"}, "body": MARKER} for number in range(1, 101)]
    api.comments.append({"id": 101, "user": {"type": "Bot"}, "body": f"{MARKER}\nold"})
    comment(pull_request(os.environ), "may-write", "new")
    assert api.writes == [("PATCH", "/repos/o/r/issues/comments/101", f"{MARKER}\nnew")]


def test_gitlab(job, api, monkeypatch):
    api.user, api.comments = {"id": 5}, [{"id": number, "author": {"id": number}, "body": MARKER} for number in (4, 5)]
    variables = {"IID": "3", "PROJECT_ID": "9", "DIFF_BASE_SHA": sha("HEAD")}
    compose(WEB)
    commit()
    for name, value in variables.items():
        monkeypatch.setenv(f"CI_MERGE_REQUEST_{name}", value)
    monkeypatch.setenv("CI_API_V4_URL", api.url)
    monkeypatch.setenv(TOKEN_VARIABLE, "may-write")
    assert gate().exit_code == 1
    assert [each[:2] for each in api.writes] == [("PUT", "/projects/9/merge_requests/3/notes/5")]
