"""The two annotations in which live objects say how far an adoption or a move has got. Both are a stored format."""

import json
from typing import Any, Literal, Self

from pydantic import Field

from function.call import annotations
from function.call.annotations import ADOPTION, HANDOVER
from function.common.errors import FunctionError
from function.common.input_models import Foreign, validate, validate_field
from function.objects.identity import external_name
from function.objects.kubernetes import Ref, annotation, meta, type_of
from function.objects.values import Object


class PreviousOwner(Foreign):
    """The managed resource that an external resource is taken over from."""

    api_version: str
    kind: str
    namespace: str = ""
    name: str = ""
    uid: str = ""

    @classmethod
    def of(cls, resource: Object) -> Self:
        (api_version, kind), ref = type_of(resource), Ref.of(resource)
        return cls.model_construct(
            api_version=api_version, kind=kind, namespace=ref.namespace, name=ref.name, uid=meta(resource, "uid")
        )

    @property
    def ref(self) -> Ref:
        return Ref.to(self.api_version, self.kind, self.namespace, self.name)

    def matches(self, resource: Object) -> bool:
        return self.ref == Ref.of(resource) and self.uid in ("", meta(resource, "uid"))


class Adoption(Foreign):
    """On a managed resource that takes over an external resource. It only observes until the stage is `done`."""

    stage: Literal["looking", "found", "done"]
    external_name: str = ""
    source: PreviousOwner | None = None
    stand_in: bool = False
    """It has a generated name, because its source still has the one that the item asks for."""

    @classmethod
    def starting_from(cls, old: Object) -> Self:
        return cls.model_construct(stage="looking", external_name=external_name(old), source=PreviousOwner.of(old))


class Move(Foreign):
    """On a nested XR, under one of its keys: that resource comes `from` a key of its parent, or goes `to` one."""

    stage: Literal["pending", "released", "done"]
    """Once it is `released`, the parent has found the external resource, and the nested XR lets go of it."""
    origin: str = Field(default="", alias="from")
    to: str = ""
    adoption: Adoption | None = None
    """What the new object starts with."""

    @property
    def ends(self) -> tuple[str, str]:
        return self.origin, self.to


def adoption_of(resource: Object | None) -> Adoption | None:
    return read_adoption(annotation(resource, ADOPTION))


def moves_of(xr: Object | None) -> dict[str, Move]:
    return read_moves(annotation(xr, HANDOVER))


def read_adoption(text: str | None) -> Adoption | None:
    return validate(Adoption, _parsed(text, ADOPTION), f"the annotation {ADOPTION}") if text else None


def read_moves(text: str | None) -> dict[str, Move]:
    subject = f"the annotation {HANDOVER}"
    return validate_field(dict[str, Move], {"moves": _parsed(text, HANDOVER)}, "moves", subject) if text else {}


def write_adoption(resource: Object, adoption: Adoption) -> None:
    annotations.put(resource, ADOPTION, json.dumps(_dumped(adoption), sort_keys=True))


def write_moves(xr: Object, moves: dict[str, Move]) -> None:
    annotations.take(xr, [HANDOVER])
    if moves:
        annotations.put(xr, HANDOVER, json.dumps({key: _dumped(move) for key, move in moves.items()}, sort_keys=True))


def _dumped(record: Foreign) -> Object:
    return record.model_dump(by_alias=True, exclude_defaults=True)


def _parsed(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise FunctionError(f"the annotation {name} is not the JSON that this function wrote") from None
