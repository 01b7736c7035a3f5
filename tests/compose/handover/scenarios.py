"""Edits of a Composition that hand a database over. The simulator and the real Crossplane both play them."""

from typing import NamedTuple

from tests.real_crossplane.harness.provider import CLUSTER, NAMESPACED

# These follow tenant.PRELUDE. The outer XR is cluster-scoped, so that it can compose both kinds of database.
HELPERS = f"""
_owner = oxr.metadata.labels["crossplane.io/composite"]
_place = {{namespace = _owner}}
database = lambda key: str, notes: any = {{}}, metadata: any = _place, size: int = 1 -> any {{
    _made = thing(key, {{forProvider = {{size = size, owner = _owner}}}}, notes, "Database", metadata)
    _made | {{apiVersion = "{NAMESPACED}/v1" if metadata?.namespace else "{CLUSTER}/v1"}}
}}
legacy = lambda key: str, notes: any = {{}} -> any {{ database(key, notes, {{}}) }}
named = lambda key: str, notes: any = {{}} -> any {{ database(key, notes, _place | {{name = "fixed"}}) }}
called = lambda item: any, name: str -> any {{
    item | {{metadata.annotations: {{"crossplane.io/external-name" = name}}}}
}}
part = lambda has: str, notes: any = {{}} -> any {{
    thing("data", {{has = has, crossplane.compositionRef.name = _owner + "-xpart"}}, notes, "XPart", _place)
}}
"""
PART = """
items = [] if oxr.spec.has == "nothing" else [named("instance") if oxr.spec.has == "named" else database("instance")]
"""
DOWN, UP = '{"moved-from" = "db as instance"}', '{"moved-from" = "data/instance"}'


class Move(NamedTuple):
    before: str
    after: str
    owner: tuple[str, str]
    """The kind of the XR that has the database in the end, and the group of the object."""
    undoes: bool = False
    """Whether going back to `before` moves it back."""


_IN_PART, _IN_PLATFORM = ("XPart", NAMESPACED), ("XPlatform", NAMESPACED)
MOVES = {
    "down": Move('database("db")', f'part("database", {DOWN})', _IN_PART, undoes=True),
    "down to another scope": Move('legacy("db")', f'part("database", {DOWN})', _IN_PART, undoes=True),
    "down into an XR that exists": Move(
        'database("db"), part("nothing")', f'part("database", {DOWN})', _IN_PART, undoes=True
    ),
    "down under one name": Move('named("db")', f'part("named", {DOWN})', _IN_PART, undoes=True),
    "up out of an XR that goes": Move('part("database")', f'database("db", {UP})', _IN_PLATFORM),
    "up out of an XR that drops it": Move(
        'part("database")', f'part("nothing"), legacy("db", {UP})', ("XPlatform", CLUSTER)
    ),
    "up out of an XR that still has it": Move(
        'part("database")', f'part("database"), database("db", {UP})', _IN_PLATFORM
    ),
    "up under one name": Move('part("named")', f'named("db", {UP})', _IN_PLATFORM),
    "to a successor": Move('legacy("db")', 'database("db", {"moved-from" = "db"})', _IN_PLATFORM, undoes=True),
    "to a successor with another key": Move(
        'legacy("db")', 'database("store", {"moved-from" = "db"})', _IN_PLATFORM, undoes=True
    ),
}
