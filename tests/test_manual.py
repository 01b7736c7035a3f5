"""The manual's generated pages are current, its project file means what the page says, and its links hold."""

import re

from function.workspace.projects.base import base_of
from function.workspace.projects.layout import project_at
from scripts import reference
from tests.programs import ROOT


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


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """Return the page's headings as GitHub names them in a link."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
