"""One XR's last two reconciles, as the rules see them, and the wording of a finding about it."""

import re
from functools import cached_property

from function.call.annotations import REPLACE_CHECKSUMS, RETAINED
from function.checking.findings import Finding, rule_of
from function.common.errors import FunctionError, stack_of
from function.compose.aliases import program_key
from function.compose.state import REPLACING
from function.crossplane.errors import PipelineError
from function.crossplane.rendered import Rendered
from function.environment.providers import provider_of
from function.environment.scenario import Scenario
from function.environment.statuses import Provider
from function.explanation.absences import why_absent
from function.explanation.answers import SourceLine
from function.explanation.explainer import Explained, Explainer
from function.explanation.locating import at
from function.objects.diff import diff, diff_by_key
from function.objects.fieldpath import FieldPath, leaves
from function.objects.kubernetes import Ref, annotations
from function.objects.values import Object
from function.simulator.diagnostics import Diagnostic
from function.simulator.trace import Reconcile
from function.workspace.program_text import ProgramText
from function.workspace.runners import KCL, identify


class XrHistory:
    """One XR's last reconcile, beside the one before it."""

    def __init__(self, scenario: Scenario, reconcile: Reconcile, earlier: "XrHistory | None") -> None:
        assert reconcile.pipeline and reconcile.observed
        self.reconcile, self.path = reconcile, reconcile.path
        self.pipeline, self.observed = reconcile.pipeline, reconcile.observed
        self.wiring = scenario.wiring(self.pipeline)
        self._scenario = scenario
        self.now = reconcile.rendered
        """None if the pipeline failed."""
        self.before: Rendered | None = earlier.last if earlier else None
        """What the last reconcile before this one gave that did not fail."""
        self.last: Rendered | None = self.now or self.before
        self.has_changed = bool(self.now and (not self.before or not _is_same(self.before, self.now)))
        self.failure = self._own_failure()
        """Unless it was meant, or is another function's."""
        self.findings: list[Finding] = []
        """What the rules have found so far."""

    @property
    def provider(self) -> Provider:
        return provider_of(self._scenario, self.pipeline)

    @property
    def text(self) -> ProgramText:
        return self.provider.text

    @property
    def lacks_a_fixture(self) -> bool:
        """Whether another function than ours has failed, which most likely did not find what it requires."""
        failed = self.reconcile.failure.step if self.reconcile.failure else None
        return any(step.step == failed and identify(step, self.wiring) != KCL for step in self.pipeline.steps)

    def dropped(self) -> dict[str, Object]:
        """Return what is deleted, but for what `replace-on` replaces and what was only kept for a while."""
        if not self.now or not self.before or not self.now.deleted:
            return {}
        replaced = {*self.now.context.get(REPLACING, ()), *(program_key(*each) for each in self.now.resources.items())}
        return {
            key: old
            for key, old in self.now.deleted.items()
            if RETAINED not in annotations(old)
            if not (REPLACE_CHECKSUMS in annotations(old) and program_key(key, old) in replaced)
        }

    def about(self, code: str, key: str | None, resource: Object, message: str, path: FieldPath = ()) -> Diagnostic:
        """Return a finding about one resource, or with the key None about the XR."""
        known = None if key is None else program_key(key, resource)
        family = "the XR" if known is None else f"{resource.get('kind')} {self._family(known)}"
        return Diagnostic(
            code=code,
            severity="error",
            message=message,
            resource=Ref.of(resource),
            key=known,
            xr_path=self.path,
            path=path,
            cause=f"{self.pipeline.name} {family}",
        )

    def failed(self, code: str) -> Diagnostic:
        """Return the failure as a finding. Its cause is the program's line, or else our own that raised it."""
        error = self.failure
        assert error
        call = self.reconcile.steps[-1].outcome if error.step and self.reconcile.steps else None
        raised_at = stack_of((call and call.failure) or error)[-1:]
        return Diagnostic(
            code=code,
            severity="error",
            message=error.result or str(error),
            key=error.key or None,
            xr_path=self.path,
            location=error.location,
            excerpt=tuple(error.excerpt),
            fault=error.kind,
            cause=f"{self.pipeline.name} {error.step} {error.location or (error.kind, *raised_at)}",
        )

    @cached_property
    def explained(self) -> Explained:
        return Explainer(self._scenario.simulation).of(self.reconcile)

    def located(self, finding: Finding) -> Finding:
        """Return the finding with the line that caused each part of it."""
        return [each if each.location else at(each, rule_of(finding).lines(self, each)) for each in finding]

    def lines_of(self, found: Diagnostic) -> list[SourceLine]:
        """Return the lines that set the field, or else those that leave the resource out."""
        if found.key is None or self.explained.resource(self.real_key(found)):
            return self.explained.lines_of(self.real_key(found), found.path)
        return why_absent(self.explained, found.key, found.resource.kind if found.resource else "").lines()

    def real_key(self, found: Diagnostic) -> str | None:
        """Return Crossplane's key for a finding. That of a moved or replaced resource is not the program's."""
        resources = self.now.resources if self.now and found.key not in self.now.resources else {}
        return next((key for key, each in resources.items() if program_key(key, each) == found.key), found.key)

    def _own_failure(self) -> PipelineError | None:
        if not (error := self.reconcile.failure):
            return None
        if error.kind == "compile":
            raise FunctionError(error.with_excerpt())
        return None if error.kind == "protected" or self.lacks_a_fixture else error

    def _family(self, key: str) -> str:
        """Return what stands for a key whatever the XR: itself if the program spells it, or its fixed words."""
        if key in self.text.literals:
            return key
        xr = self.observed.xr
        given = [xr.get("spec"), *(xr["metadata"].get(name) for name in ("name", "namespace", "labels", "annotations"))]
        from_xr = {word for _, value in leaves(given) for word in _words(value)}
        return "-".join(word for word in _words(key) if word not in from_xr and word in self.text.literal_text)


def differences(before: Rendered, now: Rendered) -> dict[str | None, FieldPath]:
    """Return the first field that differs, for each resource or else for the XR (None)."""
    if _is_same(before, now):
        return {}
    changes: dict[str | None, FieldPath] = {
        key: found[0].path for key, found in diff_by_key(before.asked, now.asked).items()
    }
    own = diff({"status": before.xr["status"]}, {"status": now.xr["status"]})
    return changes or ({None: own[0].path} if own else {})


def _is_same(before: Rendered, now: Rendered) -> bool:
    return bool(before.asked == now.asked and before.xr["status"] == now.xr["status"])


def _words(value: object) -> list[str]:
    return re.findall("[a-z]{2,}", str(value).lower())
