import json
from contextlib import closing

import pytest

from function.call.options import CallOptions
from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from tests.sources.packages import Link, Repo, failure, imports, kcl_input, package, write
from tests.sources.servers import PASSWORD, USER, Reply, static


@pytest.fixture
def packages(tmp_path, stack):
    settings = SourceSettings(cache_dir=tmp_path / "cache", refresh_interval=0)
    return lambda: stack.enter_context(closing(Downloads(settings)))


def test_tags_and_the_base_layer_are_read_and_outlast_an_outage(packages, registry, front, org):
    digest = registry.push_xpkg(f"{org}/aws:v1.0.0", "kind: Provider", others=[{"package.yaml": "not the base"}])
    registry.push_xpkg(f"{org}/aws:v1.1.0", "kind: Later")
    name = f"{front.host}/{org}/aws"
    for answer in (front.answer, lambda _: Reply(503)):
        front.answer, reader = answer, packages()
        assert sorted(reader.tags(name)) == ["v1.0.0", "v1.1.0"]
        assert reader.package_yaml(f"{name}:v1.0.0") == reader.package_yaml(f"{name}@{digest}")
        assert reader.package_yaml(f"{name}:v1.0.0").read_text() == "kind: Provider"
    assert front.count("blobs/") == 1
    with pytest.raises(FunctionError, match=rf"^package {name}:v1.1.0: .* answered 503") as caught:
        reader.package_yaml(f"{name}:v1.1.0")
    assert caught.value.kind == "outage"


def test_without_a_marked_layer_the_last_file_wins(packages, registry, org):
    others = [{"./package.yaml": "second"}, {"bin/sh": Link("/bin/busybox"), "etc/package.yaml": "elsewhere"}]
    registry.push_xpkg(f"{org}/old:v1", "first", others=others, marked=False)
    assert packages().package_yaml(f"{registry.host}/{org}/old:v1").read_text() == "second"


def test_an_index_gives_the_platform_that_crossplane_takes(packages, registry, front, org):
    digests = {arch: registry.push_xpkg(f"{org}/multi:{arch}", arch) for arch in ("arm64", "amd64")}
    index = [{"digest": digest, "platform": {"os": "linux", "architecture": arch}} for arch, digest in digests.items()]
    reply = Reply(body=json.dumps({"manifests": index}).encode())
    front.answer = lambda request: reply if request.path.endswith("/v1") else registry.forward(request)
    assert packages().package_yaml(f"{front.host}/{org}/multi:v1").read_text() == "amd64"


def test_dockers_login_is_used(packages, private_registry, org, tmp_path):
    private_registry.push_xpkg(f"{org}/private:v1", "kind: Provider")
    name = f"{private_registry.host}/{org}/private:v1"
    with pytest.raises(FunctionError, match="no credentials are for"):
        packages().package_yaml(name)
    (tmp_path / "docker_config").mkdir()
    config = {"auths": {private_registry.host: {"username": USER, "password": PASSWORD}}}
    (tmp_path / "docker_config/config.json").write_text(json.dumps(config))
    assert packages().package_yaml(name).read_text() == "kind: Provider"


def test_a_kcl_package_is_not_taken_for_one(packages, registry, org):
    registry.push(f"{org}/kcl:1.0.0", package("kcl"))
    with pytest.raises(FunctionError, match="not a Crossplane package"):
        packages().package_yaml(f"{registry.host}/{org}/kcl:1.0.0")


def test_a_folder_of_a_repository_and_a_file_at_a_url(packages, serve, tmp_path):
    repo = Repo(tmp_path / "repo", {"config/crds/a.yaml": "a"})
    reader = packages()
    assert (reader.git(repo.url, "", "config/crds") / "a.yaml").read_text() == "a"
    assert reader.git(repo.url, repo.first, "./config/crds/a.yaml").read_text() == "a"
    file = reader.url(serve(static({"/crds.yaml": b"b"})).url + "/crds.yaml?raw=1")
    assert (file.name, file.read_text()) == ("crds.yaml", "b")


def test_a_made_tree_stands_in_for_where_a_link_dangles(packages, sources, tmp_path):
    files = package("app", dependencies='models = { path = "./model" }') | {"model": Link("../.up/models")}
    app = write(tmp_path.resolve() / "app", files)
    assert "it is a link to ../.up/models, which is missing" in failure(sources, app)
    input, reader = kcl_input(app), packages()
    for version in ("1.0.0", "2.0.0"):
        supplied = {app.parent / ".up/models": reader.made(package("models", version))}
        assert imports(sources.program(input, None, CallOptions(supplied=supplied))) == {"models": f"models {version}"}
    with pytest.raises(FunctionError, match="leaves its folder"):
        reader.made({"../a.k": ""})
