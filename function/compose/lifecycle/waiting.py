"""The conditions in which an XR says what it waits for.

Crossplane writes the XR's status whenever a condition's text changes, and that causes another reconcile, of the XR
and of its parents. So the text changes only when the cause does.
"""

from function.common.wording import listed, shortened
from function.compose.lifecycle.causes import ADOPTED, RESOURCES_READY, Cause, why_not_ready, without_volatile_parts
from function.compose.state import State
from function.objects.redaction import MASK, scrubbed
from function.objects.secrets.shapes import hide_settings
from function.objects.values import text_at

_LONGEST = 1500
_MOST_KEYS = 10


def report_root_cause(state: State) -> None:
    """Name the resource that most likely keeps the XR from being ready."""
    marked = state.ready.written
    unready = [key for key in state.desired if not (marked[key] if key in marked else state.ready.get(key))]
    if state.xr_ready or not unready:
        if not any(key not in state.desired for key in state.held):
            _clear(state, RESOURCES_READY, "AllReady")
        return
    causes, placed = {key: _cause(state, key) for key in unready}, set(state.placed)
    # Earlier steps' resources come first, so that two steps with `autoReady` say the same.
    key = min(unready, key=lambda key: (key in placed, _rank(causes[key])))
    cause = causes[key]
    if cause.condition in (RESOURCES_READY, ADOPTED):  # A nested XR has done the same for its own resources.
        message = f"{_subject(state, key)} > {publishable(state, key, cause.message)}"
    else:
        said = cause._replace(message=publishable(state, key, without_volatile_parts(cause.message)))
        message = f"{_subject(state, key)}: {said}"
    _set(state, RESOURCES_READY, "False", "Waiting", message)


def report_adoptions(state: State, *, are_all_done: bool) -> None:
    """Say how far each adoption and move has got. Unless `are_all_done`, another step has some under way."""
    waits = [f"{_subject(state, key)}: {publishable(state, key, state.waits[key])}" for key in sorted(state.waits)]
    if waits:
        _set(state, ADOPTED, "False", "Waiting", listed(waits, "\n", _MOST_KEYS))
    elif are_all_done:
        _clear(state, ADOPTED, "NothingToAdopt")


def publishable(state: State, key: str, text: str) -> str:
    """Return what a resource says, cut short, and without the secrets that the request holds or that it shows."""
    if not text:
        return text
    text = scrubbed(text[: 10 * _LONGEST], state.observed.get(key), state.desired.get(key), *state.secrets())
    return shortened(hide_settings(text, lambda _: MASK), _LONGEST)


def _cause(state: State, key: str) -> Cause:
    if key in state.waits:
        return Cause("it is being handed over" if key in state.leaving else "it is being adopted", state.waits[key])
    if key in state.successors or key in state.replacing:
        return Cause("it is being replaced")
    return why_not_ready(state.observed.get(key))


def _rank(cause: Cause) -> int:
    """Order causes: an error comes before mere waiting, and an unresolved reference is another resource's fault."""
    if cause.message.startswith("cannot resolve references"):
        return 4
    if cause.condition in ("Synced", "LastAsyncOperation", "Failed", "Stalled") or "Synced is False" in cause.message:
        return 0
    return 1 if cause.condition and cause.message else 2 if cause.condition or cause.message else 3


def _subject(state: State, key: str) -> str:
    return f"{key} ({text_at(state.desired.get(key) or state.withheld.get(key) or state.observed.get(key), 'kind')})"


def _clear(state: State, name: str, reason: str) -> None:
    """Make a condition True, since it stays until it is set again. One about a later step's resource is left to it."""
    if condition := state.unmet_condition(name):
        later = (key for key in state.observed if key not in state.desired and key not in state.leaving)
        if not text_at(condition, "message").startswith(tuple(f"{key} (" for key in later)):
            _set(state, name, "True", reason)


def _set(state: State, name: str, status: str, reason: str, message: str | None = None) -> None:
    """Set a condition of the XR, unless the program sets one of this type itself."""
    if state.xr_type and all(entry.condition.type != name for entry in state.instructions.conditions):
        state.instructions.set_condition(name, status, reason, message)
