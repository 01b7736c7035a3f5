"""The manual's generated pages are current, and its project file means what the page says."""

import re

from function.workspace.projects.base import base_of
from function.workspace.projects.layout import project_at
from scripts import reference


def test_the_generated_pages_are_current():
    stale = [name for name, text in reference.pages().items() if (reference.FOLDER / name).read_text("utf-8") != text]
    assert stale == [], "run `make generate`"


def test_the_complete_project_file(tmp_path):
    page = (reference.FOLDER / "projects.md").read_text("utf-8")
    (tmp_path / "crossplane-project.yaml").write_text(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)[0])
    (tmp_path / "functions/network").mkdir(parents=True)
    project = project_at(tmp_path)
    assert list(project.functions) == ["acme-platformnetwork"]
    assert (base_of(project, None).like, project.kubernetes) == ("0.12.2", "v1.33.0")
    assert project.rewritten(project.dependencies()[0].xpkg.package) == "mirror.example.org/provider-aws-s3"
