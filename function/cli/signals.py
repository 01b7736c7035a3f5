"""Has SIGTERM unwind a command as Ctrl-C does, so that its workers, containers and temporary folders go."""

import signal
import sys
from functools import partial
from types import FrameType
from typing import Any, NoReturn

_RETRY = 0.01  # Seconds.


class Terminated(BaseException):
    """SIGTERM came, which is how CI cancels a job. Hypothesis would take a SystemExit for a case that failed."""


def unwind() -> None:
    signal.signal(signal.SIGTERM, _terminate)
    sys.unraisablehook = _raise_later


def _terminate(*_: Any) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A second one does not wait.
    raise Terminated


def _raise_later(dropped: "sys.UnraisableHookArgs") -> None:
    """Raise a signal's exception again. Python drops one inside a finalizer or callback, and would go on."""
    if dropped.exc_type in (Terminated, KeyboardInterrupt):
        signal.signal(signal.SIGALRM, partial(_raise, dropped.exc_type))
        signal.setitimer(signal.ITIMER_REAL, _RETRY, _RETRY)
    else:
        sys.__unraisablehook__(dropped)


def _raise(kind: type[BaseException], _number: int, frame: FrameType | None) -> None:
    if not frame or frame.f_code is not _raise_later.__code__:  # What the hook itself raises is lost for good.
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise kind
