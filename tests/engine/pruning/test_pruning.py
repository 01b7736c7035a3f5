"""What is cut from a dependency, and what keeps it whole. A schema that does not compile shows which happened."""

import shutil
import subprocess
import sys
from unittest.mock import Mock

import pytest

from function.common.errors import TransientError
from function.engine.programs import pruning
from function.engine.pruning import blocks, index
from function.engine.pruning.reach import LEAST_SIZE
from function.fn import Function
from function.settings import Settings
from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings
from tests.engine.calls import function, giving, run, write
from tests.server.running import eventually

_BROKEN = "schema Broken:\n    size: int = 'text'\n"
_MODELS = '''\
schema Unused:
    name?: str

schema Base:
    """Three
    lines
    """
    size: int = 1

    check:
        size < 10, "too large"

schema Disk(Base):
    part?: Part

schema Part:
    name: str = "part"
'''
_DISK = 'models.Disk {size = option("params").oxr.spec?.size or 1, part = {}}'


def models(folder, more="", padding=LEAST_SIZE):
    write(folder, {"kcl.mod": "", "a.k": _MODELS, "b.k": f"{more}# {'.' * padding}\n"})
    return {"dependencies": f'models = {{ path = "{folder}" }}'}


def typed(function, spec, expression=_DISK, xr=None):
    return run(function, giving(expression, "import models"), xr, spec=spec)


def test_only_the_plain_run_compiles_a_schema_that_nothing_names(fast, plain, engine, tmp_path):
    spec = models(tmp_path, _BROKEN) | {"engine": engine}
    assert typed(fast, spec).value == {"size": 1, "part": {"name": "part"}}
    assert "models/b.k:2: expected int" in typed(plain, spec).fatal


@pytest.mark.parametrize(
    ("more", "expression"),
    [
        ("", "models.Disk.instances()"),
        ("made = lambda { Broken {} }\n", _DISK),
        ("import file\n", _DISK),
        ("", '"${models.Broken}"'),
        ("", "models.Missing {}"),
    ],
    ids=["reflection", "a statement", "a package that can look at its files", "interpolation", "a compile error"],
)
def test_what_keeps_it(fast, plain, tmp_path, more, expression):
    spec = models(tmp_path, more + _BROKEN)
    assert "expected int" in (fatal := typed(fast, spec, expression).fatal)
    assert fatal == typed(plain, spec, expression).fatal


def test_an_error_names_the_real_file_and_line(fast, plain, tmp_path):
    answers = [typed(each, models(tmp_path), xr={"size": 10}) for each in (fast, plain)]
    assert answers[0].outcome.failure.parts == answers[1].outcome.failure.parts
    assert ("models/a.k", 11, tmp_path / "a.k") in answers[0].outcome.failure.parts


def test_an_edit_may_name_what_was_cut(fast, tmp_path):
    spec = models(tmp_path / "models", _BROKEN)
    for kind in ("Part", "Unused"):
        main = write(tmp_path, {"app/main.k": giving(f'models.{kind} {{name = "{kind}"}}', "import models")})
        assert run(fast, main / "app/main.k", spec=spec).value == {"name": kind}


def _function(cache, **engine):
    return Function(Settings(engine=EngineSettings(**engine), sources=SourceSettings(cache_dir=cache)))


def test_a_package_too_large_to_compile_whole_gives_the_pruned_error(tmp_path):
    spec = models(tmp_path / "models", _BROKEN, padding=4 * 2**20)
    with _function(tmp_path / "cache", memory_limit=64 * 2**20) as it:
        fatal = typed(it, spec, "models.Missing {}").fatal
    assert "Missing" in fatal
    assert "expected int" not in fatal


def test_the_cache_keeps_the_index_and_may_be_deleted(tmp_path):
    spec = models(tmp_path / "models", _BROKEN, padding=2**20)
    with _function(tmp_path / "cache") as it:
        for size in (1, 2):
            assert typed(it, spec, xr={"size": size}).value["size"] == size
            assert len(list((tmp_path / "cache/v1/indexes").iterdir())) == 1
            shutil.rmtree(tmp_path / "cache")


def test_a_baked_index_is_used_only_while_it_is_true(tmp_path):
    models(tmp_path, padding=2**20)
    subprocess.run([sys.executable, "-m", "function.engine.pruning", tmp_path], check=True)

    def declared_and_is_new():
        files = (found := index.Index(None)).files(index.package_files(tmp_path))
        return [block.name for block in files[0].blocks if block.kind == blocks.DECLARATION], bool(found.made)

    assert declared_and_is_new() == (["Unused", "Base", "Disk", "Part"], False)
    write(tmp_path, {"a.k": _MODELS.replace("Unused", "Unseen")})
    assert declared_and_is_new() == (["Unseen", "Base", "Disk", "Part"], True)


def test_copies_that_could_not_be_written_are_tried_again(tmp_path, monkeypatch):
    spec = models(tmp_path, _BROKEN)
    with function() as it:
        with monkeypatch.context() as full:
            full.setattr(pruning, "stored", Mock(side_effect=TransientError("No space left on device")))
            full.setattr(pruning, "_RETRY", 1)
            assert "expected int" in typed(it, spec).fatal
        assert eventually(lambda: not typed(it, spec).response.results)
