"""Random edits of any document. They know no schema and nothing of the validator, only what people get wrong."""

from copy import deepcopy

STRANGERS = [None, True, 0, -1, 70000, 1.5, "", "a", "A_b", "1", [], ["a"], [None], [{}], {}, {"a": "b"}, {"a": None}]


def places(value):
    """Yield each container with each of its keys or indexes."""
    if isinstance(value, dict | list):
        for step in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, step
            yield from places(value[step])


def mutated(random, document, donors=(), *, keep=("apiVersion", "kind", "name", "namespace", "metadata")):
    """Return a copy with one edit or a few. Values are borrowed from `donors`. What identifies the object stays."""
    document = deepcopy(document)
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        fixed = [id(document), id(document.get("metadata"))]
        if spots := [(parent, step) for parent, step in places(document) if not (id(parent) in fixed and step in keep)]:
            edit = random.choices(list(_EDITS), list(_EDITS.values()))[0]
            suitable = [(parent, step) for parent, step in spots if isinstance(parent[step], _NEEDS.get(edit, object))]
            edit(random, *random.choice(suitable or spots), [document, *donors])
    return document


def _null(random, parent, step, donors):
    parent[step] = None


def _empty(random, parent, step, donors):
    parent[step] = type(parent[step])()


def _drop(random, parent, step, donors):
    del parent[step]


def _misspell(random, parent, step, donors):
    if isinstance(parent, dict):
        parent[random.choice([step[:-1] or "a", f"{step}s"])] = parent.pop(step)


def _stranger(random, parent, step, donors):
    parent[step] = deepcopy(random.choice(STRANGERS))


def _nudge(random, parent, step, donors):
    value = parent[step]
    if isinstance(value, bool):
        parent[step] = not value
    elif isinstance(value, int | float):
        parent[step] = random.choice([value + 1, value - 1, value * 1000, -value, 0])
    elif isinstance(value, str):
        parent[step] = random.choice([f"{value}2", f"{value}2", value.lower(), value.title(), f"{value}-", value * 9])


def _reorder(random, parent, step, donors):
    if isinstance(items := parent[step], list) and items:
        if random.random() < 0.6:
            items.append(deepcopy(random.choice(items)))
            if random.random() < 0.7:
                _nudge(random, *random.choice([(items, -1), *places(items[-1])]), donors)
        random.shuffle(items)


def _borrow(random, parent, step, donors):
    """Take the value of a field of the same name, or some of its entries, from anywhere."""
    if namesakes := [home[key] for home, key in places(random.choice(donors)) if key == step]:
        other = deepcopy(random.choice(namesakes))
        if isinstance(other, dict) and isinstance(parent[step], dict):
            other = parent[step] | {key: value for key, value in other.items() if random.random() < 0.5}
        parent[step] = other


_EDITS = {_null: 2, _empty: 2, _drop: 4, _misspell: 1, _stranger: 1, _nudge: 4, _reorder: 2, _borrow: 4}
_NEEDS = {_empty: dict | list, _nudge: str | int | float, _reorder: list}
