import json
import subprocess
from contextlib import closing

import pytest

from function.schemas.catalogue import Catalogue
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from function.workspace.projects import dependencies
from function.workspace.projects.layout import find_project
from tests.files import write
from tests.models.test_tree import OPENAPI
from tests.programs import need
from tests.projects import PROVIDER_CRD
from tests.sources.servers import Server, static

TAGS = ["v1.0.0", "v1.9.0", "v1.10.1", "v2.0.0-rc.0", "v2.1.0", "v2.2.0", "v3.0.0-rc.1", "v2", "latest", "sha256-a.sig"]


@pytest.mark.parametrize(
    ("constraint", "tag"),
    [
        ("v1", "v1.10.1"),
        (">=v0.0.0", "v2.2.0"),
        (">= v1.0.0, <v2.0.0", "v1.10.1"),
        ("~v1.9", "v1.9.0"),
        ("1.9.0", "v1.9.0"),
        (">=v2, !=v2.2.0", "v2.1.0"),
        (">=v3.0.0-rc.0", "v3.0.0-rc.1"),
        ("v4", None),
        ("latest", None),
    ],
)
def test_the_highest_version_within_a_constraint(constraint, tag):
    assert dependencies.choose_tag(constraint, TAGS) == tag


def test_api_dependencies_and_one_that_is_missing(here, monkeypatch):
    write("repository/crds/a.yaml").write_text(PROVIDER_CRD.replace("kind: Bucket", "kind: FromGit"))
    for command in ("init -q -b main", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run([need("git"), *command.split()], cwd="repository", check=True)
    files = {"/crd.yaml": PROVIDER_CRD.encode(), "/1.33.0.json": json.dumps(OPENAPI).encode()}
    with closing(Server(static(files))) as server, closing(Downloads(SourceSettings(here / "cache"))) as downloads:
        monkeypatch.setattr(dependencies, "KUBERNETES_URL", server.url + "/{}.json")
        given = [
            {"type": "crd", "http": {"url": f"{server.url}/gone.yaml"}},
            {"type": "crd", "http": {"url": f"{server.url}/crd.yaml"}},
            {"type": "crd", "git": {"repository": f"file://{here}/repository", "ref": "main", "path": "crds"}},
            {"type": "k8s", "k8s": {"version": "v1.33.0"}},
        ]
        project = find_project(write("upbound.yaml", {"kind": "Project", "spec": {"apiDependencies": given}}))
        (failure,) = dependencies.add_dependencies(catalogue := Catalogue(), project, downloads)
    assert "gone.yaml" in str(failure)
    assert [kind for _, kind in catalogue.group_kinds()] == ["Deployment", "Bucket", "FromGit"]
