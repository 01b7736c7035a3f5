"""One program and a sequence of calls to it. Each call is a case: the fast answer must be the plain one."""

import copy
import random
from collections import Counter

from function.engine.strategy import FIRST_CALL
from tests.engine.calls import send, send_once, unpark_all, write
from tests.engine.generated import churn, copies, handoffs, libraries, operations, scopes
from tests.engine.generated.draft import MARK
from tests.server.running import request

FAMILIES = {
    "operations": operations,
    "scopes": scopes,
    "handoffs": handoffs,
    "libraries": libraries,
    "churn": churn,
    "copies": copies,
}
_IMPURE = ("{}.read('DATA')", "{}.exists('DATA.more')", "len({}.glob('DATA*'))", "{}.size('DATA')")


class DisagreementError(AssertionError):
    pass


def same_both_ways(fast, plain, req, repeats=3, **call):
    """Return the first fast answer. The second may reuse its output, and the third the whole response."""
    reference = send(plain, req, **call)
    first = send_once(fast, req, **call)
    answers = [first] * (first.reason != FIRST_CALL)
    answers += [send_once(fast, req, **call) for _ in range(repeats - len(answers))]
    for answer in (first, *answers):
        if (answer.response, answer.printed) != (reference.response, reference.printed):
            raise DisagreementError(f"{answer}\n--- but the plain run gives ---\n{reference}")
    assert "internal error" not in str(reference.response.results)
    return answers[0]


def run(fast, plain, family, seed, engine, folder, calls):
    """Return how many cases ran in each mode, and how many of them rendered."""
    rng = random.Random(f"{family} {seed}")
    draft = FAMILIES[family].program(rng)
    spec, files = draft.spec | {"engine": engine}, {}
    for name, package in draft.dependencies.items():
        files |= {f"{name}/{path}": text for path, text in (package | {"kcl.mod": ""}).items()}
        spec["dependencies"] = spec.get("dependencies", "") + f'{name} = {{ path = "{folder / name}" }}\n'
    if rng.random() < 0.35:
        own = _with_impurity(rng, draft, folder) if rng.random() < 0.3 else {"main.k": draft.source}
        files |= {f"app/{path}": text for path, text in (draft.files | own | {"kcl.mod": ""}).items()}
        source = str(folder / "app" / "main.k")
    else:
        source, spec["files"] = draft.source, draft.files
    write(folder, files)
    unpark_all(fast)
    counts, states = Counter(), [draft.state()]
    corrected = seed // 4 % 2 == 0  # Under --like the engine's faults stay, and the analysis must allow for them.
    for _ in range(calls):
        req = request(source, spec=spec, **states[-1])
        answer = same_both_ways(fast, plain, req, rng.choice([1, 1, 3]), corrected=corrected)
        counts.update(["cases", answer.mode, "rendered" if answer.response.desired.resources.get("out") else "failed"])
        if answer.outcome.failure and answer.outcome.failure.kind == "compile" and counts["cases"] > 1:
            break  # The other calls would say the same.
        if files and rng.random() < 0.2:
            _edit(rng, folder, files)
        else:
            states.append(_next_state(rng, states, draft.state()))
    return counts


def _with_impurity(rng, draft, folder):
    """Have the output rest on a file, which the program reads by itself or through a package."""
    alias = rng.choice(["file", "disk"])
    head, call = f"import file{' as disk' * (alias == 'disk')}\n", rng.choice(_IMPURE).format(alias)
    call = call.replace("DATA", str(folder / "app" / "data" / "it.txt"))
    files = {"data/it.txt": MARK}
    if rng.random() < 0.5:
        files["outside.k"] = f"{head}schema Look:\n    seen?: any = {call}\n"
        head, call = "import outside\n", "outside.Look {}.seen"
    before, _, after = draft.source.rpartition(MARK)
    return files | {"main.k": f"{head}{before}[{MARK}, {call}]{after}"}


def _edit(rng, folder, files):
    """Change a file and leave its size, or add one to a package, or take that away again."""
    data = [name for name in files if name.endswith(".txt") and rng.random() < 0.7]  # Only purity guards against this.
    name = rng.choice(data or [name for name, text in files.items() if MARK in text] or list(files))
    added = (folder / name).with_name("it.txt.more" if name.endswith(".txt") else "later.k")
    if rng.random() < 0.7:
        write(folder, {name: files[name].replace(MARK, MARK.replace("0", str(rng.randrange(10))))})
    elif added.exists():
        added.unlink()
    else:
        added.write_text("print('a file was added')\n")


def _next_state(rng, states, other):
    """Mostly change one thing, since only then is there a cached result to be wrongly reused."""
    if (luck := rng.random()) < 0.35:
        return other if luck < 0.25 else rng.choice(states)
    state = copy.deepcopy(states[-1])
    resource = state["observed"]["composite"]["resource"]
    resource["metadata"]["resourceVersion"] = str(len(states) + 1)
    other["observed"]["composite"]["resource"]["metadata"]["resourceVersion"] = str(len(states) + 1)
    for _ in range(rng.choice([0, 1, 1, 3])):
        _graft(rng, state, other)
    return state


def _graft(rng, state, other):
    """Make one place in the state what it is in the other."""
    keys = [key for key in sorted({*state, *other}) if state.get(key) != other.get(key)]
    if not keys:
        return
    key = rng.choice(keys)
    if isinstance(state.get(key), dict) and isinstance(other.get(key), dict) and rng.random() < 0.93:
        _graft(rng, state[key], other[key])
    elif key in other:
        state[key] = copy.deepcopy(other[key])
    else:
        del state[key]
