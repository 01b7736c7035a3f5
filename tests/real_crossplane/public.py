"""Compare the two renders over other people's repositories: `python -m tests.real_crossplane.public FOLDER...`

Each Composition with a KCL step renders the XRs of its type that are nearest to it, before and after their resources
exist. Steps of functions that are not built in are left out. Nothing can be fetched: arguments such as
`--replace=k8s=DIR` go to the server and to our render.
"""

import os
import re
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from function.common import yamlio
from function.common.errors import FunctionError
from function.crossplane.builtin import BUILT_IN
from function.objects.diff import diff
from function.objects.kubernetes import KEY_ANNOTATION, annotations, meta, type_of
from function.objects.values import dig, text_at
from function.reports.differences import format_changes
from function.workspace.documents import read_objects
from tests.real_crossplane.harness import network, renders
from tests.server.running import running

MOST_XRS = 3
FIXTURES = {"--required-resources": "(extra|required)[-_]resources", "--observed-resources": "observed[-_]resources"}


def objects_in(folder):
    for path in sorted(folder.rglob("*.yaml")):
        with suppress(FunctionError):  # Templates, and files that hold no resources.
            yield from [(path, found.value) for found in read_objects(path)]


def function_of(step):
    if text_at(step, "input", "kind") in ("KCLInput", "KCLRun") or "kcl" in step["functionRef"]["name"]:
        return "kcl"
    return next((name for name in BUILT_IN if name in step["functionRef"]["name"]), None)


def cases(folder):
    """Yield a name, and the objects by the flag or argument that takes them."""
    objects = list(objects_in(folder))
    environments = [(at, each) for at, each in objects if each["kind"] == "EnvironmentConfig"]
    for path, composition in objects:
        pipeline = dig(composition, "spec", "pipeline") if composition["kind"] == "Composition" else None
        steps = [s | {"functionRef": {"name": f"function-{name}"}} for s in pipeline or [] if (name := function_of(s))]
        if "kcl" not in map(function_of, steps):
            continue
        api_version, kind = type_of(composition["spec"]["compositeTypeRef"])
        labels = (dig(composition, "metadata", "labels") or {}).items()
        xrs = [(at, each) for at, each in objects if type_of(each) == (api_version, kind) and _is_usable(each, labels)]
        xrs = [(at, each) for at, each in xrs if _selector(each)] or xrs
        xrds = [
            (at, each)
            for at, each in objects
            if each["kind"] == "CompositeResourceDefinition" and dig(each, "spec", "names", "kind") == kind
        ]
        given = {
            "composition": [composition | {"spec": composition["spec"] | {"pipeline": steps}}],
            "--xrd": [each for _, each in _nearest(path, xrds)[:1]],
        }
        for flag, pattern in FIXTURES.items():
            given[flag] = [each for at, each in objects if at.parent == path.parent and re.search(pattern, at.name)]
        given["--required-resources"] += [each for _, each in _nearest(path, environments)]
        for at, xr in _nearest(path, xrs)[:MOST_XRS]:
            yield f"{path} ({composition['metadata']['name']}) with {at.name}", {"xr": [xr], **given}


def _is_usable(xr, labels):
    """Repositories also hold patterns and patches, which look like XRs."""
    return re.fullmatch("[a-z0-9.-]+", meta(xr, "name")) and _selector(xr) <= labels


def _selector(xr):
    return (dig(dig(xr, "spec", "crossplane") or xr.get("spec"), "compositionSelector", "matchLabels") or {}).items()


def _nearest(path, candidates):
    def shared(candidate):
        return len(os.path.commonpath([path, candidate[0]]))

    return [each for each in candidates if shared(each) == max(map(shared, candidates))]


def compare(given, functions, scratch, options):
    """Return the verdict, what explains it, and the composed resources."""
    files, flags = [], ["-xrc"]
    for name, objects in given.items():
        path = scratch / f"{name.strip('-')}.yaml"
        path.write_text(yamlio.dump(objects))
        if not name.startswith("-"):
            files.append(path)
        elif objects:
            flags.append(f"{name}={path}")
    theirs, ours = renders.theirs(*files, functions, *flags), renders.ours(*files, *flags, *options)
    if theirs.returncode or ours.returncode:
        verdict = "both fail" if theirs.returncode and ours.returncode else "DIFFERENT"
        if not ours.returncode and "is not controlled by the XR" in theirs.stderr:
            verdict = "differs as stated"
        return verdict, [f"  theirs: {theirs.stderr[:500].strip()}", f"  ours: {ours.stderr[:500].strip()}"], []
    for drawn, hashed in zip(*map(_keyless_names, (theirs, ours)), strict=False):  # A documented difference.
        theirs.stdout = theirs.stdout.replace(drawn, hashed)
    expected = renders.documents(theirs)
    changes = format_changes(diff(expected, renders.documents(ours)))
    composed = [each for each in expected[1:] if each["kind"] and KEY_ANNOTATION in annotations(each)]
    return "DIFFERENT" if changes else "same", changes, composed


def _keyless_names(run):
    return [
        meta(each, "name")
        for each in renders.documents(run)[1:]
        if meta(each, "generateName") and KEY_ANNOTATION not in annotations(each)
    ]


def main(arguments):
    options = [each for each in arguments if each.startswith("--")]
    folders = [Path(each) for each in arguments if each not in options]
    network.isolate()
    verdicts = Counter()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["FUNCTION_KCL_CACHE_DIR"] = str(scratch / "cache")
        addresses = {f"function-{name}": stack.enter_context(renders.stand_in(run)) for name, run in BUILT_IN.items()}
        addresses["function-kcl"] = stack.enter_context(running("--timeout=100s", *options)).address
        functions = renders.write_functions(scratch / "functions.yaml", addresses)
        for name, given in (case for folder in folders for case in cases(folder)):
            verdict, lines, composed = compare(given, functions, scratch, options)
            if composed and not lines:
                observed = {"--observed-resources": [each | {"status": renders.READY} for each in composed]}
                verdict, lines, _ = compare(given | observed, functions, scratch, options)
            verdicts[verdict] += 1
            print(f"{verdict}: {name}", *lines, sep="\n", flush=True)
    print(dict(verdicts))
    return int(not verdicts or "DIFFERENT" in verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
