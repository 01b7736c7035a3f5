import pytest

from function.objects.values import merged
from function.schemas.catalogue import Catalogue
from function.schemas.validation import admit
from function.schemas.xrd import Xrd
from function.tools.plan.compatibility import incompatibilities
from tests.tools.plan.platforms import API, xrd

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def object_(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def list_(items, **keywords):
    return {"type": "array", "items": items, **keywords}


def defining(field):
    """The field is in a list, beside others that are required."""
    made, entry = xrd("XApp"), object_("id", id=TEXT, **({"field": field} if field else {}))
    spec = object_("region", region=TEXT | {"enum": ["eu"]}, entries=list_(entry))
    made["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = spec
    return made


def found(old, new):
    return list(incompatibilities(Xrd.of(old, ""), Xrd.of(new, "")))


NARROWER = {
    "removed": (TEXT, None),
    "retyped": (TEXT, NUMBER),
    "a map retyped": (object_(a=TEXT), TEXT),
    "newly required": (object_(a=TEXT), object_("a", a=TEXT)),
    "a new required field": (object_(a=TEXT), object_("b", a=TEXT, b=TEXT)),
    "an enum narrowed": (TEXT | {"enum": ["a", "b"]}, TEXT | {"enum": ["a"]}),
    "an enum added": (TEXT, TEXT | {"enum": ["a"]}),
    "a minimum": (NUMBER | {"minimum": 1}, NUMBER | {"minimum": 2}),
    "a maximum": (NUMBER, NUMBER | {"maximum": 1000}),
    "a length": (TEXT | {"maxLength": 64}, TEXT | {"maxLength": 63}),
    "a pattern": (TEXT, TEXT | {"pattern": "^[a-z-]+$"}),
    "fewer items": (list_(TEXT), list_(TEXT, maxItems=9)),
    "a set": (list_(TEXT), list_(TEXT) | {"x-kubernetes-list-type": "set"}),
    "the values of a map": (
        {"type": "object", "additionalProperties": TEXT},
        {"type": "object", "additionalProperties": NUMBER},
    ),
    "a rule": (
        object_(a=TEXT, b=TEXT),
        object_(a=TEXT, b=TEXT) | {"x-kubernetes-validations": [{"rule": "!has(self.a) || !has(self.b)"}]},
    ),
}


@pytest.mark.parametrize(("old", "new"), NARROWER.values(), ids=NARROWER)
def test_what_narrows_comes_with_an_xr_that_it_breaks(old, new):
    (only,) = found(defining(old), defining(new))
    kinds = (Catalogue([("", defining(each))]).find(API, "XApp") for each in (old, new))
    assert (only.breaks, [bool(admit(kind, only.xr).violations) for kind in kinds]) == (True, [False, True])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, TEXT),
        (TEXT | {"enum": ["a"]}, TEXT | {"enum": ["a", "b"]}),
        (NUMBER | {"maximum": 5}, NUMBER | {"maximum": 6}),
        (NUMBER, {"type": "number"}),
        (TEXT, TEXT | {"description": "More words."}),
        (object_("a", a=TEXT), object_(a=TEXT)),
    ],
)
def test_what_widens(old, new):
    assert found(defining(old), defining(new)) == []


def test_another_default_breaks_nothing():
    (only,) = found(defining(NUMBER | {"default": 1}), defining(NUMBER | {"default": 2}))
    assert (only.breaks, only.message) == (False, "the default of spec.entries[*].field changes from 1 to 2")
    assert list(only.xr["spec"]["entries"][0]) == ["id"]


def test_a_version_that_goes():
    (first,) = (old := defining(TEXT))["spec"]["versions"]
    (only,) = found(merged(old, {"spec": {"versions": [first, first | {"name": "v1beta1"}]}}), old)
    assert (only.breaks, only.xr["apiVersion"]) == (True, "example.org/v1beta1")
