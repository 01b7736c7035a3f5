"""`select`: one patch for every desired resource that matches an expression."""

from function.call import annotations
from function.call.annotations import SELECT
from function.compose.items import Item
from function.compose.state import State
from function.objects.expressions import predicate


def selected(state: State, item: Item) -> list[str]:
    who = str(item)
    keys = []
    try:
        matches = predicate(annotations.text(who, SELECT, item.annotations[SELECT]))
        for key in state.desired:
            who = f"{item}, on {annotations.subject(key)}"
            if matches(state.desired[key]):
                keys.append(key)
    except ValueError as error:
        raise annotations.fault(who, SELECT, error) from None
    return keys
