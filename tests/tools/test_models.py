import signal
from contextlib import closing
from pathlib import Path

import pytest

from function.common.errors import FunctionError
from function.settings.sources import SourceSettings
from function.sources.downloads import Downloads
from function.tools.models import write_models
from tests.files import write
from tests.projects import PROVIDER_CRD, change, copy_project, listing
from tests.rendering import here  # noqa: F401

CRD = Path("crd.yaml")


@pytest.fixture
def models(here):  # noqa: F811
    CRD.write_text(PROVIDER_CRD)
    with closing(Downloads(SourceSettings())) as downloads:
        yield lambda start, *given: write_models(Path(start), given, None, downloads)


def test_without_a_project_and_again_after_a_change(models):
    assert models(".", CRD) == (Path("models"), 3, [])
    own = write("models/org/own.k")
    change(CRD, "kind: Bucket", "kind: Box")
    models(".", CRD)
    assert sorted(Path("models/org").rglob("*.k")) == [Path("models/org/example/objectsm/v1beta1/box.k"), own]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_crd_as_people_save_it(models, encoding):
    model = models(".", CRD).folder / "org/example/objectsm/v1beta1/bucket.k"
    clean = model.read_bytes()
    CRD.write_text(f"---\n---\n{PROVIDER_CRD}---\n", encoding, newline="\r\n")
    models(".", CRD)
    assert model.read_bytes() == clean


def test_nothing_to_make_them_from(models):
    with pytest.raises(FunctionError, match=r"found no upbound\.yaml .* give CRDs with --schemas"):
        models(".")


def test_offline(models):
    before = listing(copy_project("project", registry="localhost:1/acme"))
    with pytest.raises(FunctionError, match=r"^project/upbound.yaml: package localhost:1/acme/.*--schemas PATH"):
        models("project")
    assert listing("project") == before
    (warning,) = models("project/apis", CRD).warnings
    assert "provider-objects" in warning
    assert Path("project/tests/test-storage/model/org/example/objectsm/v1beta1/bucket.k").is_file()


def test_a_link_in_a_clone_cannot_send_the_files_elsewhere(models):
    copy_project("project", registry="localhost:1/acme")
    Path("elsewhere").mkdir()
    Path("project/.up").symlink_to("../elsewhere")
    with pytest.raises(FunctionError, match="a link leads out of the project"):
        models("project", CRD)
    assert listing("elsewhere") == []


@pytest.mark.parametrize(("step", "kind"), [("write_bytes", "bucket"), ("unlink", "box")])
def test_an_interruption_leaves_the_old_set_or_the_new_one(models, monkeypatch, step, kind):
    models(".", CRD)
    count = len(list(Path("models").rglob("*")))
    change(CRD, "kind: Bucket", "kind: Box")
    real = getattr(Path, step)
    monkeypatch.setattr(Path, step, lambda *given: (real(*given), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        models(".", CRD)
    assert [file.stem for file in Path("models/org").rglob("*.k")] == [kind]
    assert len(list(Path("models").rglob("*"))) == count
