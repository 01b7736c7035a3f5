"""The image that a project's embedded functions are built on, and what a program cannot use there.

The project's own tools add each function's folder to an image of function-kcl. A test that passed on a feature of
ours would then say nothing of what the cluster runs.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.call import annotations
from function.call.credentials import REGISTRY_CREDENTIAL
from function.call.input import INSTRUCTION_API
from function.call.options import CallOptions
from function.common.errors import FunctionError
from function.common.wording import listed
from function.fn import Function
from function.like.quirks import quirks_of
from function.objects import structs
from function.objects.values import dig, text_at
from function.outcome import Outcome
from function.workspace.projects import checkout
from function.workspace.projects.layout import CROSSPLANE_FILE, UP_FILE, Project

ANNOTATION = "krm.kcl.dev/base"
OURS = "function-kcl-py"
# What the Crossplane CLI builds on. `up` has used 0.11.2, whose engine is not bundled, and which has no more features.
_USUAL_RELEASE = "0.12.1"
_USUAL_IMAGES = {
    UP_FILE: "xpkg.upbound.io/upbound/function-kcl-base:v0.11.2-up.1",
    CROSSPLANE_FILE: f"xpkg.crossplane.io/crossplane-contrib/function-kcl:v{_USUAL_RELEASE}",
}
# --use-engine sets the last.
_INPUT_FIELDS = ("source", "config", "credentials", "dependencies", "params", "resources", "target", "engine")
_INSTRUCTIONS = ("CompositeConnectionDetails", "ExtraResources", "Conditions", "Events", "Context")
_OUR_ANNOTATIONS = annotations.DESCRIPTIONS.keys() - {annotations.KEY, annotations.READY}


@dataclass(frozen=True)
class Base:
    """The image that one project's functions run on."""

    project: Project
    like: str
    """The release of function-kcl that answers. Empty for our image's own answers."""
    is_ours: bool

    @property
    def _has_required_resources(self) -> bool:
        return not quirks_of(self.like).lacks_required_resources

    def run(self, function: Function, req: fnv1.RunFunctionRequest, options: CallOptions) -> Outcome:
        """Answer as the image would. Raise FunctionError for a step that asks for what it cannot do."""
        if self.is_ours:
            return function.run(req, options)
        seen = copy.deepcopy(req)
        hidden = self._hide(seen)
        outcome = function.run(seen, options)
        execution = outcome.execution
        spec = dig(structs.to_dict(req.input), "spec")
        fields = [f"spec.{key}" for key in spec if key not in _INPUT_FIELDS] if isinstance(spec, dict) else []
        if lacking := [*fields, *self._lacking(execution.output.documents() if execution.output else [])]:
            raise FunctionError(self._lacks(listed(dict.fromkeys(lacking))))
        if not hidden or not execution.program:
            return outcome
        source = "".join(map(checkout.read, execution.program.entries))
        warnings = "".join(f"Warning: {self._lacks(f'params.{key}')}\n" for key in hidden if key in source)
        return replace(outcome, executions=(replace(execution, printed=execution.printed + warnings),))

    def _hide(self, req: fnv1.RunFunctionRequest) -> list[str]:
        """Take out of a request what the image would not give a program. Return the keys of `params` that held it."""
        credentials = [name for name in req.credentials if name != REGISTRY_CREDENTIAL]
        held = {"credentials": bool(credentials), "requiredSchemas": bool(req.required_schemas)}
        for name in credentials:
            del req.credentials[name]
        req.ClearField("required_schemas")
        if not self._has_required_resources:
            held["requiredResources"] = bool(req.required_resources)
            req.ClearField("required_resources")
        return [key for key, was_there in held.items() if was_there]

    def _lacks(self, feature: str) -> str:
        return (
            f"{self.project.file}: its functions are built on function-kcl {self.like}, which lacks {feature}; "
            f"if you build them on another image, name that in the annotation {ANNOTATION}"
        )

    def _lacking(self, documents: list[Any]) -> Iterator[str]:
        known = (*_INSTRUCTIONS, *(["RequiredResources"] if self._has_required_resources else []))
        for document in documents:
            if isinstance(items := dig(document, "items"), list):
                yield from self._lacking(items)
            if dig(document, "apiVersion") == INSTRUCTION_API and (kind := text_at(document, "kind")) not in known:
                yield f"the instruction {kind}"
            if isinstance(own := dig(document, "metadata", "annotations"), dict):
                yield from (f"the annotation {name}" for name in own if name in _OUR_ANNOTATIONS)


def base_of(project: Project, like: str | None) -> Base:
    """Return a project's image. `like` is what a test or flag asks for; the empty one is our image's answers."""
    named = project.annotations.get(ANNOTATION, "")
    image = project.rewritten(_USUAL_IMAGES[project.file.name])
    if named == OURS or like == "" or (not named and OURS in image.rpartition("/")[2]):
        return Base(project, like or "", is_ours=True)
    try:
        found = quirks_of(like or named.removeprefix("function-kcl:") or _USUAL_RELEASE)
    except FunctionError as error:
        if like:
            raise
        raise FunctionError(f"{project.file}: {ANNOTATION} must be {OURS} or function-kcl:vX.Y.Z; {error}") from None
    return Base(project, found.release, is_ours=False)
