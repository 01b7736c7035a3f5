"""The releases of function-kcl that `--like` can answer as."""

from dataclasses import dataclass

from function.common.errors import FunctionError
from function.common.wording import quoted

# The KCL inside each, from kcl-lang.io/lib in its go.mod.
_ENGINES = {
    "0.11.0": "0.11.0",
    "0.11.1": "0.11.0",
    "0.11.2": "0.11.1",
    "0.11.3": "0.11.1",
    "0.11.4": "0.11.1",
    "0.11.5": "0.11.2",
    "0.11.6": "0.11.2",
    "0.12.0": "0.12.3",
    "0.12.1": "0.12.3",
    "0.12.2": "0.12.3",
    "0.12.3": "0.12.5",
}
BUNDLED = "0.12.2"
"""The latest release that has the default engine, and so needs no other installed."""


@dataclass(frozen=True)
class Release:
    name: str
    engine: str

    def before(self, name: str) -> bool:
        order = list(_ENGINES)
        return order.index(self.name) < order.index(name)


def release(name: str) -> Release | None:
    """Look up `0.12.2` or `v0.12.2`. The empty name is none."""
    if not name:
        return None
    if (version := name.removeprefix("v")) not in _ENGINES:
        raise FunctionError(
            f"cannot answer like function-kcl {quoted(name)}, since its engine and behaviour are not known here. "
            f"Known: {', '.join(_ENGINES)}"
        )
    return Release(version, _ENGINES[version])
