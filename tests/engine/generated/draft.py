"""What each family of programs gives."""

from collections.abc import Callable
from dataclasses import dataclass, field

MARK = '"mark0"'  # A string that an edit between two calls changes, without changing the file's size.


@dataclass
class Draft:
    source: str
    state: Callable[[], dict]
    """Makes a request's fields, of the shape that the program reaches into."""
    files: dict[str, str] = field(default_factory=dict)
    """The program's own other files."""
    dependencies: dict[str, dict[str, str]] = field(default_factory=dict)
    spec: dict = field(default_factory=dict)


def resource(values, name="out"):
    fields = ", ".join(f"f{index} = {value}" for index, value in enumerate(values))
    return f'{{apiVersion = "x/v1", kind = "K", metadata.name = "{name}", {fields}}}'


def ending(rng, resources, *, has_public=False):
    """Return a program's last statement, in one of the ways to give output. It may need `import manifests`."""
    forms = (
        ["items = [{}]"] * 4
        + ["manifests.yaml_stream([{}])"]
        + ["[{}]"] * (not has_public)
        + ["{}"] * (len(resources) == 1)
    )
    return rng.choice(forms).replace("{}", ", ".join(resources))


def flags(rng):
    return {flag: True for flag in ("showHidden", "disableNone", "sortKeys") if rng.random() < 0.1}


def xr(spec, **more):
    metadata = {"name": "demo", "resourceVersion": "1"}
    return {"apiVersion": "example.org/v1", "kind": "XApp", "metadata": metadata, "spec": spec, **more}
