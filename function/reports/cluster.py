"""Prints the results of the `cluster` commands on standard output, and all else on standard error."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence

import click

from function.common import yamlio
from function.common.wording import printable
from function.kube.results import Action, ObjectResult
from function.objects.kubernetes import Ref
from function.reports.differences import format_changes
from function.reports.terminal import Progress

_COLOURS = {Action.CREATED: "green", Action.CHANGED: "yellow", Action.DELETED: "red"}
_PLANNED = {Action.CREATED: "+ create", Action.CHANGED: "~ change", Action.DELETED: "- delete"}
_PLANNED_TOTALS = {action: f"to {label[2:]}" for action, label in _PLANNED.items()}


class Report:
    """Counts each object once over all reconciles: by its last failure if that stands, or else by its first write."""

    def __init__(self, *, planned: bool) -> None:
        self._planned = planned
        self._printing = threading.Lock()
        self._actions: dict[tuple[Ref, bool], Action] = {}
        self._failures: dict[Ref, str] = {}
        self._errors: list[str] = []
        self._notes: set[str] = set()
        self._progress = Progress(log_every=0)

    @property
    def has_failed(self) -> bool:
        return bool(self._failures or self._errors)

    def add(self, results: Iterable[ObjectResult]) -> list[ObjectResult]:
        added = []
        for result in results:
            added.append(result)
            if result.action is Action.FAILED:
                self._failures[result.ref] = result.notes[0]
                continue
            key = result.ref, result.action is Action.DELETED
            if result.is_difference or key not in self._actions:
                self._echo(_plan(result) if self._planned else _result(result))
            if self._actions.get(key, Action.UNCHANGED) is Action.UNCHANGED:
                self._actions[key] = result.action
        return added

    def next_reconcile(self) -> None:
        self._failures.clear()

    def error(self, message: str) -> None:
        self._errors.append(message)

    def warn(self, message: str) -> None:
        self.note(f"Warning: {message}")

    def note(self, text: str) -> None:
        """Say it once, however many reconciles there are."""
        if text not in self._notes:
            self._notes.add(text)
            self._echo([printable(text.rstrip("\n"))], err=True)

    def waiting(self, text: str) -> None:
        """Show what is being waited for."""
        with self._printing:
            self._progress.show(text)

    def confirm(self, refs: Sequence[Ref], context: str) -> bool:
        self._echo(
            [printable(line) for line in (f"To delete from {context}:", *(f"  {ref}" for ref in refs))], err=True
        )
        return click.confirm(f"Delete {'it' if len(refs) == 1 else f'these {len(refs)} objects'}?", err=True)

    def finish(self) -> int:
        """Print the totals and every failure. Return the exit code."""
        counts = Counter(action for (ref, _), action in self._actions.items() if ref not in self._failures)
        counts[Action.FAILED] = len(self._failures)
        names = {action: action.value for action in Action} | (_PLANNED_TOTALS if self._planned else {})
        if totals := ", ".join(f"{counts[action]} {names[action]}" for action in Action if counts[action]):
            self._echo([totals])
        errors = [*(f"{ref}: {message}" for ref, message in self._failures.items()), *self._errors]
        self._echo([printable(f"Error: {error}") for error in errors], err=True)
        if errors:
            return 2
        return 1 if self._planned and any(counts[action] for action in _PLANNED) else 0

    def _echo(self, lines: Sequence[str], *, err: bool = False) -> None:
        with self._printing:  # The server's warnings come from the threads that make the requests.
            Progress.clear()
            for line in lines:
                click.echo(line, err=err)


def _result(result: ObjectResult) -> list[str]:
    notes = f" ({'; '.join(result.notes)})" if result.notes else ""
    action = click.style(result.action.value, fg=_COLOURS.get(result.action))
    return [f"{printable(str(result.ref))} {action}{printable(notes)}"]


def _plan(result: ObjectResult) -> list[str]:
    if not result.is_difference and not result.notes:
        return []
    title = printable(f"{_PLANNED.get(result.action, '= keep')} {result.ref}")
    lines = [click.style(title, fg=_COLOURS.get(result.action), bold=True)]
    lines += [printable(f"  ! {note}") for note in result.notes]
    if result.action is not Action.CREATED:
        return lines + format_changes(result.changes)
    text = yamlio.dump_one(result.changes[0].new)
    return lines + [click.style(printable(f"    + {line}"), fg="green") for line in text.splitlines()]
