"""The result of applying or deleting one object, or of a dry run of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from function.common.errors import FunctionError
from function.kube.kubeconfig import NoAccessError
from function.objects.diff import FieldChange
from function.objects.kubernetes import Ref
from function.objects.redaction import scrubbed
from function.objects.values import Object


class Action(Enum):
    CREATED = "created"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    DELETED = "deleted"
    GONE = "already gone"
    FAILED = "failed"


@dataclass(frozen=True)
class ObjectResult:
    ref: Ref
    action: Action
    notes: Sequence[str] = ()
    changes: Sequence[FieldChange] = ()
    """With secret values masked. A creation has one, which is the whole object."""
    error: FunctionError | None = field(default=None, compare=False)
    """Not for showing, as it may quote a secret. A failure's note has the message."""

    @property
    def is_difference(self) -> bool:
        return self.action in (Action.CREATED, Action.CHANGED, Action.DELETED)


def attempt(
    get: Callable[[Ref], Object | None],
    ref: Ref,
    work: Callable[[Object | None], ObjectResult],
    desired: Object | None = None,
) -> ObjectResult:
    """Fetch the live object and work on it. A failure becomes a result, so that it does not stop the others."""
    live = None
    try:
        live = get(ref)
        return work(live)
    except NoAccessError:
        raise
    except FunctionError as error:
        return ObjectResult(ref, Action.FAILED, [scrubbed(str(error), desired, live)], error=error)
