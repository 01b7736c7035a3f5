import json
import os
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from structlog.testing import capture_logs

from function.call.input import Credentials
from function.common.errors import FunctionError, TransientError
from function.net.transfer import Login
from function.sources.disk import Closed, Disk
from function.sources.kclmod.kpm import Kpm
from function.sources.remote.keychain import Cloud, GivenLogin, Keychain
from tests.sources.packages import failure, imports, kcl_input, load, package, says, write
from tests.sources.servers import PASSWORD, USER, Reply, basic, eventually, with_password

LOGIN = {"username": USER, "password": PASSWORD}
AUTH = basic().removeprefix("Basic ")


@pytest.fixture(scope="module")
def source(private_registry, registry):
    registry.push("team/app:1", package("app"))
    private_registry.push("team/app:1", package("app"))
    return f"oci://{private_registry.host}/team/app:1"


def docker_config(**content):
    write(Path(os.environ["DOCKER_CONFIG"]), {"config.json": json.dumps(content)})


@pytest.mark.parametrize("url", ["", "{}", "https://{}/", "oci://{}/team"])
def test_from_the_input_or_the_step(sources, private_registry, source, url):
    login = LOGIN | {"url": url.format(private_registry.host)}
    assert says(load(sources, source, credentials=login)) == "app 1.0.0"
    secret = {name: f"{value}\n" for name, value in login.items()}
    assert says(load(sources, source, credentials={"password": "old"}, secret=secret)) == "app 1.0.0"


@pytest.mark.parametrize(
    ("key", "config"),
    [
        (".dockerconfigjson", {"auths": {"HOST": {"auth": AUTH}}}),
        (".dockerconfigjson", {"auths": {"HOST/other": {"password": "no"}, "https://HOST/v1/": LOGIN}}),
        (".dockerconfigjson", {"auths": {"HOST": {"password": "no"}, "HOST/team": LOGIN}}),
        (".dockerconfigjson", {"auths": {"local*:PORT": LOGIN}, "credsStore": "never-run"}),
        (".dockercfg", {"HOST": {"auth": AUTH}}),
    ],
)
def test_from_a_pull_secret(sources, private_registry, source, key, config):
    text = json.dumps(config).replace("HOST", private_registry.host).replace("PORT", str(private_registry.port))
    assert says(load(sources, source, secret={key: text})) == "app 1.0.0"
    assert imports(load(sources, dependencies=f'x.oci = "{source}"', secret={key: text})) == {"x": "app 1.0.0"}
    assert "no credentials are for" in failure(sources, source, secret={key: text.replace("local", "other")})


@pytest.mark.parametrize(
    ("name", "data", "end"),
    [
        ("registry", None, 'credential "registry" was not used: name it kcl-registry'),
        ("kcl-registry", {"token": b"s3cr3t"}, "it has no key password, and no login under the key .dockerconfigjson"),
        ("kcl-registry", {".dockerconfigjson": b"s3cr3t"}, "was not used: its .dockerconfigjson: not a JSON object"),
        ("kcl-registry", {".dockercfg": b'{"ghcr.io": {"password": "s3cr3t"}}'}, 'has logins only for "ghcr.io"'),
        ("kcl-registry", {"password": b"wrong"}, "give no access to this"),
    ],
)
def test_a_refusal_names_the_credential_that_was_not_used(sources, registry, source, name, data, end):
    sources.program(kcl_input(f"oci://{registry.host}/team/app:1"), data, credential_names=[name])
    with pytest.raises(FunctionError) as caught:
        sources.program(kcl_input(source), data, credential_names=[name])
    assert str(caught.value).endswith(end)


def test_from_the_environment_for_a_dependency(start, private_registry, source, monkeypatch):
    for name, value in (LOGIN | {"url": private_registry.host}).items():
        monkeypatch.setenv(f"KCL_SRC_{name.upper()}", value)
    assert imports(load(start(), dependencies=f'x.oci = "{source}"')) == {"x": "app 1.0.0"}


def test_from_dockers_config(start, private_registry, source):
    docker_config(auths={f"https://{private_registry.host}/v1/": {"auth": AUTH}})
    assert says(load(start(), source)) == "app 1.0.0"
    docker_config()
    assert "denied access" in failure(start(), source)


@pytest.mark.parametrize("key", ["credHelpers", "credsStore"])
def test_from_a_credential_helper(start, private_registry, registry, source, tmp_path, monkeypatch, key):
    answer = json.dumps({"Username": USER, "Secret": PASSWORD})
    script = f"""#!/bin/sh
        [ "$1 $(cat)" = "get {private_registry.host}" ] && exec echo '{answer}'
        echo credentials not found in native keychain; exit 1"""
    (write(tmp_path / "bin", {"docker-credential-test": script}) / "docker-credential-test").chmod(0o755)
    docker_config(**{key: {private_registry.host: "test"} if key == "credHelpers" else "test"})
    assert "denied access" in failure(start(), source)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert says(load(start(), source)) == says(load(start(), f"oci://{registry.host}/team/app:1")) == "app 1.0.0"


@pytest.mark.parametrize(
    ("spec", "step", "environment", "source_host", "expected"),
    [
        (("a", "u", "1"), ("", "", "2"), (), "b", {"a": Login("u", "2")}),
        (("a", "u", "1"), ("a", "v", "2"), ("", "", "3"), "b", {"a": Login("v", "3")}),
        (("a", "u", "1"), (), ("b", "v", "3"), "c", {"a": Login("u", "1"), "b": Login("v", "3")}),
        (("a", "u", "1"), (), ("b", "", ""), "b", {"a": Login("u", "1")}),
        (("", "u", "1"), (), (), "b", {"b": Login("u", "1")}),
        (("", "u", "1"), (), (), "", {}),
        (("https://A:443/x", "u", "1"), (), (), "", {"a": Login("u", "1")}),
        ((), (), ("", "v", "3"), "b", {}),
        ((), (), ("", "v", "3"), "github.com", {"github.com": Login("v", "3")}),
    ],
)
def test_a_login_belongs_to_one_host(tmp_path, spec, step, environment, source_host, expected):
    credentials = Credentials.model_validate(dict(zip(("url", "username", "password"), spec, strict=False)))
    keychain = Keychain(credentials, GivenLogin(*step), GivenLogin(*environment), Kpm.from_environment(), source_host)
    hosts = ["a", "a:5000", "a.example", "b", "c", "github.com", Kpm.from_environment().registry]
    given = {host: keychain.identity(Disk(Closed(tmp_path)), host, is_registry=True) for host in hosts}
    assert {host: login for host, login in given.items() if login} == expected


def test_a_private_package_is_served_to_no_other_caller(start, private_registry, source):
    pinned = f"{source.removesuffix(':1')}@{private_registry.oras('resolve', source.removeprefix('oci://')).strip()}"
    first = start()
    for reference in (source, pinned):
        assert says(load(first, reference, credentials=LOGIN)) == "app 1.0.0"
        for sources in (first, start()):
            assert f"no credentials are for {private_registry.host}" in failure(sources, reference)
            assert "refused the login" in failure(sources, reference, credentials=LOGIN | {"password": "guess"})


def test_another_registry_cannot_claim_a_private_layer(sources, serve, private_registry, source):
    load(sources, source, credentials=LOGIN)
    manifest = private_registry.oras("manifest", "fetch", source.removeprefix("oci://")).encode()
    thief = serve(lambda request: Reply(body=manifest) if "manifests" in request.path else Reply(404))
    assert "was not found" in failure(sources, f"oci://{thief.host}/team/app:1", kind=TransientError)


def test_no_login_is_in_a_message_a_log_or_the_cache(sources, source):
    with capture_logs() as logs:
        load(sources, source, credentials=LOGIN)
        message = failure(sources, source, credentials=LOGIN | {"username": "other"})
    cache = "".join(f"{file}{file.is_file() and file.read_text()}" for file in sources.store.folder.rglob("*"))
    assert logs and not any(secret in f"{logs}{message}{cache}" for secret in ("s3cr3t", AUTH))


def test_a_revoked_login_ends_the_use_of_the_copy(start, front, registry, source):
    sources, reference = start(refresh_interval=0.05), f"oci://{front.host}/team/app:1"
    front.answer = with_password(registry.forward)
    load(sources, reference, credentials=LOGIN)
    front.answer = with_password(registry.forward, basic(password="new"))
    eventually(lambda: sources.stats()["source_failures_total"])
    assert "refused the login" in failure(sources, reference, credentials=LOGIN)


class Tokens:
    """A registry that wants Bearer tokens, and its token server."""

    def __init__(self, serve, registry, *, uses=100, expired=401):
        self.left = {}
        self.issuer = serve(self._issue)
        self.front = serve(self._guard)
        self.source = f"oci://{self.front.host}/team/app:1"
        self._registry, self._uses, self._expired = registry, uses, expired

    def _issue(self, request):
        if request.authorization not in (None, basic()):
            return Reply(401)
        self.left[f"Bearer t{len(self.left)}"] = self._uses
        return Reply(body=json.dumps({"access_token": f"t{len(self.left) - 1}"}).encode())

    def _guard(self, request):
        if self.left.get(request.authorization):
            self.left[request.authorization] -= 1
            return self._registry.forward(request)
        challenge = f'Bearer realm="{self.issuer.url}/token",service="test",scope="repository:team/app:pull"'
        return (
            Reply(403)
            if request.authorization and self._expired == 403
            else Reply(401, b"", {"WWW-Authenticate": challenge})
        )


def test_bearer_tokens_with_and_without_a_login(sources, serve, registry, source):
    tokens = Tokens(serve, registry)
    assert says(load(sources, tokens.source)) == says(load(sources, tokens.source, credentials=LOGIN)) == "app 1.0.0"
    asked = [(request.authorization, parse_qs(urlsplit(request.path).query)) for request in tokens.issuer.requests]
    query = {"service": ["test"], "scope": ["repository:team/app:pull"]}
    assert asked == [(None, query), (basic(), query)]
    assert "refused the login" in failure(sources, tokens.source, credentials=LOGIN | {"password": "wrong"})


def test_an_identity_token_is_exchanged(sources, serve, registry, source):
    tokens = Tokens(serve, registry)
    docker_config(auths={tokens.front.host: {"identitytoken": "long-lived"}})
    assert says(load(sources, tokens.source)) == "app 1.0.0"
    assert [parse_qs(request.body)[b"refresh_token"] for request in tokens.issuer.requests] == [[b"long-lived"]]


@pytest.mark.parametrize("status", [401, 403])
def test_a_token_is_renewed_once(sources, serve, registry, source, status):
    expiring = Tokens(serve, registry, uses=1, expired=status)
    assert (says(load(sources, expiring.source)), len(expiring.left)) == ("app 1.0.0", 2)
    useless = Tokens(serve, registry, uses=0, expired=status)
    assert "denied access" in failure(sources, useless.source)
    assert len(useless.left) == 2


def test_a_login_does_not_follow_a_redirect(sources, serve, front, registry, source):
    issuer = serve(lambda request: Reply(404))
    storage = serve(lambda request: Reply(401, b"", {"WWW-Authenticate": f'Bearer realm="{issuer.url}"'}))
    front.answer = with_password(lambda request: Reply(307, b"", {"Location": storage.url + request.path}))
    reference = f"oci://{front.host}/team/app:1"
    assert "redirected to a server that denied" in failure(sources, reference, credentials=LOGIN, kind=TransientError)
    storage.answer = registry.forward
    assert says(load(sources, reference, credentials=LOGIN)) == "app 1.0.0"
    assert ({request.authorization for request in storage.requests}, issuer.requests) == ({None}, [])


def test_aws_trades_the_pods_identity_for_an_ecr_login(sources, serve, source, tmp_path, monkeypatch):
    role = """<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
        <AccessKeyId>POD</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>
        <Expiration>2999-01-01T00:00:00Z</Expiration>
        </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""

    def answer(request):
        if b"WebIdentityToken=pod-token" in request.body:
            return Reply(body=role.encode())
        assert "Credential=POD/" in request.authorization
        return Reply(body=json.dumps({"authorizationData": [{"authorizationToken": AUTH}]}).encode())

    aws = serve(
        lambda request: Reply(400, b'{"__type": "AccessDeniedException"}') if request.authorization else answer(request)
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
    monkeypatch.setenv("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/function")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(write(tmp_path, {"token": "pod-token"}) / "token"))
    message = failure(sources, source, credentials={"provider": "aws"}, kind=TransientError)
    assert message == f"source {source}: cannot log in with the pod's aws identity: AccessDeniedException"
    aws.answer = answer
    assert says(load(sources, source, credentials={"provider": "aws"})) == "app 1.0.0"
    assert "denied access" in failure(sources, source)


def test_gcp_logs_in_with_the_metadata_servers_token(sources, serve, front, registry, source, tmp_path, monkeypatch):
    def answer(request):
        token = {"access_token": "pod-token", "expires_in": 3600}
        content = token if "/token" in request.path else {"email": "pod@example.org", "scopes": []}
        return Reply(
            200, json.dumps(content).encode(), {"Metadata-Flavor": "Google", "Content-Type": "application/json"}
        )

    metadata = serve(answer)
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path))
    for name in ("GCE_METADATA_HOST", "GCE_METADATA_IP"):
        monkeypatch.setenv(name, metadata.host)
    for name in [name for name in sys.modules if name.startswith(("google.auth", "google.oauth2"))]:
        monkeypatch.delitem(sys.modules, name)  # They read the variables when they are imported.
    front.answer = with_password(registry.forward, basic("oauth2accesstoken", "pod-token"))
    assert says(load(sources, f"oci://{front.host}/team/app:1", credentials={"provider": "gcp"})) == "app 1.0.0"


@pytest.mark.parametrize(
    ("provider", "own"),
    [
        ("aws", "123456789012.dkr.ecr.eu-west-1.amazonaws.com"),
        ("gcp", "europe-west1-docker.pkg.dev"),
        ("gcp", "gcr.io"),
    ],
)
def test_a_clouds_token_is_for_that_clouds_registries(tmp_path, provider, own):
    def identity(host, url=""):
        credentials = Credentials.model_validate({"provider": provider, "url": url})
        keychain = Keychain(credentials, GivenLogin(), GivenLogin(), Kpm.from_environment(), host)
        return keychain.identity(Disk(Closed(tmp_path)), host, is_registry=True)

    assert (identity(own), identity(f"{own}.example.org")) == (Cloud(provider, own), None)
    with pytest.raises(FunctionError, match="serves only its own cloud's registries"):
        identity("example.org", url="example.org")
