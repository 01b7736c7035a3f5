import subprocess
from contextlib import closing

from function.schemas.catalogue import Catalogue
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from function.workspace.projects import dependencies
from function.workspace.projects.layout import find_project
from tests.files import write
from tests.programs import need
from tests.projects import PROVIDER_CRD
from tests.sources.servers import Server, static


def test_api_dependencies_and_one_that_is_missing(here):
    write("repository/crds/a.yaml").write_text(PROVIDER_CRD.replace("kind: Bucket", "kind: FromGit"))
    for command in ("init -q -b main", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run([need("git"), *command.split()], cwd="repository", check=True)
    files = {"/crd.yaml": PROVIDER_CRD.encode()}
    with closing(Server(static(files))) as server, closing(Downloads(SourceSettings(here / "cache"))) as downloads:
        given = [
            {"type": "crd", "http": {"url": f"{server.url}/gone.yaml"}},
            {"type": "crd", "http": {"url": f"{server.url}/crd.yaml"}},
            {"type": "crd", "git": {"repository": f"file://{here}/repository", "ref": "main", "path": "crds"}},
            {"type": "k8s", "k8s": {"version": "v1.33.0"}},
        ]
        project = find_project(write("upbound.yaml", {"kind": "Project", "spec": {"apiDependencies": given}}))
        (failure,) = dependencies.add_dependencies(catalogue := Catalogue(), project, downloads)
    assert "gone.yaml" in str(failure)
    assert [kind for _, kind in catalogue.group_kinds()] == ["Bucket", "FromGit"]
