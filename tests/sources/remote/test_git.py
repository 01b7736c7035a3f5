import base64
import getpass
import os
import ssl
import subprocess
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest
import trustme

from function.call.options import CallOptions
from function.common.errors import TransientError
from tests.programs import need
from tests.sources.packages import INSECURE, Link, Repo, failure, imports, kcl_input, load, package, says, trees, write
from tests.sources.servers import PASSWORD, USER, Reply, basic, daemon, eventually, git_backend, with_password

LOGIN = {"username": USER, "password": PASSWORD}


@pytest.fixture
def repos(tmp_path):
    return tmp_path / "repos"


@pytest.fixture
def repo(repos):
    return Repo(repos / "app", package("app", says="first"))


def test_branches_tags_and_commits(sources, repo):
    repo.git("tag", "-a", "-m", "Annotated", "v1")
    repo.git("tag", "both")
    repo.commit({"main.k": "second"})
    repo.git("branch", "both")
    repo.git("branch", "feature/x")
    repo.commit({"main.k": "third"})
    expected = {"": "third", "v1": "first", "feature/x": "second", "both": "first", "refs/heads/both": "second"}
    expected |= {repo.first: "first", repo.first[:8]: "first"}
    assert {ref: says(load(sources, f"git::{repo.url}?ref={ref}&depth=1")) for ref in expected} == expected
    dependencies = f'a = {{ git = "{repo.url}", branch = "both" }}\nb = {{ git = "{repo.url}", tag = "both" }}'
    assert imports(load(sources, dependencies=dependencies)) == {"a": "second", "b": "first"}


@pytest.mark.parametrize(
    ("suffix", "problem"),
    [
        ("?ref=v9", 'the branch or tag "v9" was not found'),
        ("?ref=" + "a" * 40, f"the branch, tag or commit {'a' * 40} was not found"),
        ("//nowhere", "nowhere: no such file or folder"),
        ("-gone", "the git repository was not found"),
    ],
)
def test_what_is_not_there_is_named(sources, repo, suffix, problem):
    assert failure(sources, f"git::{repo.url}{suffix}") == f"source git::{repo.url}{suffix}: {problem}"


def test_a_branch_moves_on_the_timer(start, repo):
    sources = start(refresh_interval=0.1)
    assert says(load(sources, f"git::{repo.url}?ref=main")) == "first"
    repo.commit({"main.k": "second"})
    eventually(lambda: says(load(sources, f"git::{repo.url}?ref=main")) == "second")


def test_of_a_monorepo_past_the_limit_only_the_needed_part_is_unpacked(start, repos):
    files = package("app", dependencies='lib = { path = "../../lib" }', under="apps/app/")
    files |= package("lib", dependencies='base = { path = "..", package = "base" }', under="lib/")
    files |= package("base", under="deep/base/") | {"apps/app/sub/s.k": "sub", "loose/a.k": "loose"}
    repo = Repo(repos / "mono", files | {"other/big": bytes(2**21), "other/link": Link("/etc")})
    sources = start(max_package_size=2**20)
    libraries = {"base": "base 1.0.0", "lib": "lib 1.0.0"}
    for subdir, expected in {"apps/app": "app 1.0.0", "apps/app/sub": "sub", "apps/app/main.k": "app 1.0.0"}.items():
        program = load(sources, f"git::{repo.url}//{subdir}")
        assert (says(program), program.root.name, imports(program)) == (expected, "app", libraries)
    assert says(load(sources, f"git::{repo.url}//loose")) == "loose"
    program = load(sources, dependencies=f'mine = {{ git = "{repo.url}", package = "app" }}')
    assert imports(program) == {"mine": "app 1.0.0", **libraries}
    assert "larger than 1 MiB" in failure(sources, f"git::{repo.url}")


def test_a_dependency_or_a_source_beside_a_bad_link_takes_only_its_own_folder(sources, repos):
    repo = Repo(repos / "mono", package("app", under="app/") | {"other/data": ""})
    (_, dependency), *_ = load(sources, dependencies=f'app = {{ git = "{repo.url}", package = "app" }}').packages
    repo.commit({"other/link": Link("/etc")})
    for folder in (dependency, load(sources, f"git::{repo.url}//app").root):
        assert [path.name for path in folder.parent.iterdir()] == ["app"]


def test_links_work_inside_the_repository_only(sources, repos):
    repo = Repo(repos / "links", package("app", under="v2/") | {"latest": Link("v2"), "v2/x.k": Link("../x"), "x": "x"})
    for subdir in ("latest", "v2"):
        assert says(load(sources, f"git::{repo.url}//{subdir}")) == "app 1.0.0 + x"
    commit = repo.commit({"v2/out.k": Link("/etc/hostname")})
    assert 'the link "v2/out.k" leaves' in failure(sources, f"git::{repo.url}//v2?ref={commit}")


def test_files_are_those_of_a_clone(sources, repos):
    repo = Repo(
        repos / "app", {".gitattributes": "a.k export-ignore\nb.k export-subst", "a.k": "a", "b.k": "$Format:%H$"}
    )
    assert says(load(sources, f"git::{repo.url}")) == "a + $Format:%H$"


def test_works_inside_a_git_hook(sources, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "theirs"))
    monkeypatch.setenv("GIT_WORK_TREE", str(tmp_path / "theirs"))
    assert says(load(sources, f"git::{repo.url}")) == "first"
    assert not (tmp_path / "theirs").exists()


def test_submodules_are_fetched_but_not_from_this_machine(sources, serve, repos, repo):
    lib = Repo(repos / "lib", package("lib"))
    lib.commit({"main.k": "too new"})
    repo.add_submodule("third/lib", "../lib", lib.first)
    url = f"git::{serve(git_backend(repos)).url}/app"
    assert says(load(sources, f"{url}//third/lib")) == "lib 1.0.0"
    for bad, problem in ((lib.url, "it names a repository on this machine"), ("ext::false", "a git URL starts with")):
        commit = repo.add_submodule("third/lib", bad, lib.first)
        assert f'submodule "third/lib": {problem}' in failure(sources, f"{url}?ref={commit}")


def test_a_shorthand_is_cloned_over_https(sources, repos):
    Repo(repos / "org/repo.git", package("app", under="sub/"))
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(f'[url "{repos}/"]\ninsteadOf = https://github.com/')
    assert says(load(sources, "github.com/org/repo/sub?ref=main")) == "app 1.0.0"


def test_a_package_from_another_machine_cannot_name_a_local_repository(sources, repos, repo):
    Repo(repos / "org/far.git", package("far", dependencies=f'x = {{ git = "{repo.url}" }}'))
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(f'[url "{repos}/"]\ninsteadOf = https://git.invalid/')
    assert imports(load(sources, f"git::{repos}/org/far.git")) == {"x": "first"}
    assert "may not name a repository on this machine" in failure(sources, "git::https://git.invalid/org/far.git")


@pytest.fixture
def gitlab(serve, repos, authority, ca_file):
    """A proxy on loopback that plays gitlab.com, where only a login shows whether a repository exists."""
    Repo(repos / "group/sub/repo.git", package("app", says="top") | package("app", says="inner", under="dir/"))
    Repo(repos / "group/flat.git", package("app", says="flat", under="sub/dir/"))
    proxy = serve(with_password(git_backend(repos)))
    proxy.tunnel = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("gitlab.com").configure_cert(proxy.tunnel)
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(f"[http]\nproxy = {proxy.url}\nsslCAInfo = {ca_file}")
    return proxy


def test_a_shorthand_may_name_a_subgroup(start, gitlab, tmp_path):
    expected = {"sub/repo": "top", "sub/repo.git/dir": "inner", "sub/repo//dir?ref=main": "inner"}
    expected |= {"sub/repo/dir": "inner", "flat/sub/dir": "flat"}
    for answer in (gitlab.answer, lambda _: Reply(503)):
        gitlab.answer, sources = answer, start()
        gitlab.requests.clear()
        found = {path: says(load(sources, f"gitlab.com/group/{path}", credentials=LOGIN)) for path in expected}
        assert found == expected
    assert gitlab.requests == []
    local = start(replacements=(("gitlab.com/group/sub/repo", write(tmp_path / "own", {"dir/main.k": "own"})),))
    assert says(load(local, "gitlab.com/group/sub/repo/dir")) == "own"


def test_a_shorthand_gets_a_login_whatever_its_url(start, gitlab, monkeypatch):
    source, elsewhere = "gitlab.com/group/flat/sub/dir", LOGIN | {"url": "https://registry.example.org"}
    assert says(load(start(), source, secret=elsewhere)) == "flat"
    assert "no credentials are for" in failure(start(), "git::https://gitlab.com/group/flat.git", secret=elsewhere)
    assert '"x" was not found' in failure(start(), "gitlab.com/group/sub/repo?ref=x", secret=elsewhere)
    for name, value in elsewhere.items():
        monkeypatch.setenv(f"KCL_SRC_{name.upper()}", value)
    assert says(load(start(), f"{source}?ref=main")) == "flat"


def test_a_server_that_never_asks_gets_the_login_and_one_that_rejects_it_gets_none(sources, serve, repos, repo):
    backend = git_backend(repos)
    hiding = serve(lambda request: backend(request) if request.authorization == basic() else Reply(404))
    public = serve(lambda request: Reply(401) if request.authorization else backend(request))
    moved = serve(lambda request: Reply(301, headers={"Location": public.url + request.path}))
    for server in (hiding, public, moved):
        assert says(load(sources, f"git::{server.url}/app", credentials=LOGIN)) == "first"


def test_ssl_cert_dir_adds_to_gits_own_authorities(start, serve, repos, repo, tls, ca_file, tmp_path, monkeypatch):
    source = f"git::{serve(git_backend(repos), tls).url}/app"
    write(tmp_path, {"a/README": "text", "a/ca": ca_file.read_bytes(), "b/ca": trustme.CA().cert_pem.bytes()})
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "a"))
    assert says(load(start(), source)) == "first"
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "b"))
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(f"[http]\nsslCAInfo = {ca_file}")
    assert says(load(start(), f"{source}?ref=main")) == "first"


def test_https_with_a_password(start, serve, repos, repo, tls, ca_file, tmp_path):
    server = serve(with_password(git_backend(repos)), tls)
    source, sources = f"git::{server.url}/app", start(ca_files=(ca_file,))
    Path(os.environ["GIT_CONFIG_GLOBAL"]).write_text(f"[credential]\nhelper = store --file {tmp_path}/stored")
    assert says(load(sources, source, credentials=LOGIN)) == "first"
    assert says(load(sources, f"git::https://{USER}:{quote(PASSWORD, safe='')}@{server.host}/app")) == "first"
    dependency = f'x = {{ git = "git://{server.host}/app", commit = "{repo.first}" }}'
    assert imports(load(sources, dependencies=dependency, secret={"url": server.url, **LOGIN})) == {"x": "first"}
    assert not (tmp_path / "stored").exists()

    assert "denied access" in failure(sources, dependencies=dependency)
    assert "refused the login" in failure(sources, source, credentials=LOGIN | {"password": "wrong"})
    assert "not trusted" in failure(start(), f"{source}?ref=main", credentials=LOGIN, kind=TransientError)
    assert says(load(start(), source, credentials=LOGIN, annotations=INSECURE)) == "first"


def test_the_password_is_on_no_command_line_and_follows_no_redirect(sources, serve, repos, repo):
    command_lines = []

    def redirect(request):
        command_lines.extend(" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True))
        return Reply(302, headers={"Location": other.url + request.path})

    other = serve(with_password(git_backend(repos)))
    server = serve(redirect)
    assert "refused the login" in failure(sources, f"git::{server.url}/app", credentials=LOGIN)
    assert {request.authorization for request in other.requests} == {None}
    assert any("ls-remote" in line for line in command_lines)
    assert not any("s3cr3t" in line for line in command_lines)


def test_a_hanging_or_absent_server_is_a_passing_failure(start, serve):
    server, sources = serve(lambda request: None), start(fetch_timeout=0.5)
    source = f"git::{server.url}/app"
    assert failure(sources, source, kind=TransientError).startswith(f"source {source}: timed out")
    server.close()
    assert failure(start(), source, kind=TransientError) == f"source {source}: cannot connect to the git server"
    assert trees(sources) == []


def test_closing_ends_git(sources, serve):
    server = serve(lambda request: None)
    with pytest.raises(TransientError, match="cancelled"):
        sources.program(kcl_input(f"git::{server.url}/app"), None, CallOptions(wanted=lambda: not server.requests))
    gits = [child for child in psutil.Process().children() if server.host in " ".join(child.cmdline())]
    sources.close()
    assert gits and psutil.wait_procs(gits, timeout=5)[1] == []


def test_ssh_with_a_key(sources, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    sshd = need("sshd")
    options = [f"-oAuthorizedKeysFile={tmp_path}/user.pub", "-oStrictModes=no", "-oPidFile=none"]
    if os.getuid() == 0:  # Then sshd insists on this folder, and without PAM it refuses an account with no password.
        Path("/run/sshd").mkdir(exist_ok=True)
        options.append("-oUsePAM=yes")
    for key in ("host", "user", "stranger"):
        subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    command = [sshd, "-D", "-f", os.devnull, "-h", tmp_path / "host", "-oListenAddress=127.0.0.1", *options]
    with daemon(lambda port: [*command, "-p", str(port)]) as port:
        (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
        monkeypatch.setenv("GIT_SSH_COMMAND", f"ssh -F none -o BatchMode=yes -o UserKnownHostsFile={tmp_path}/known")

        def source(key):
            encoded = base64.b64encode((tmp_path / key).read_bytes()).decode()
            return f"git::ssh://{getpass.getuser()}@127.0.0.1:{port}{repo.folder}?sshkey={encoded}"

        assert says(load(sources, source("user"))) == "first"
        assert "?sshkey=***: the git server refused the login" in failure(sources, source("stranger"))
