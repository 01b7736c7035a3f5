"""The flags that every command that runs a pipeline shares with `crossplane render`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from function.cli.flags.types import options
from function.common import yamlio

PATH = click.Path(path_type=Path, readable=False)  # The loaders say in one line why a file cannot be read.


def _pairs(convert: Callable[[str, str], Any]) -> Callable[..., dict[str, Any]]:
    def parse(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, Any]:
        pairs = [value.partition("=") for value in values]
        if not all(key and equals for key, equals, _ in pairs):
            raise click.BadParameter(f"expected {parameter.metavar}")
        return {key: convert(key, text) for key, _, text in pairs}

    return parse


def _skipped(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> dict[str, Any]:
    if not names:
        return {}
    from function.crossplane.builtin.stand_in import StandIn  # It brings the model, which `cluster -f` does not need.

    return dict.fromkeys(names, StandIn())


use_engine = click.option(
    "--use-engine",
    "default_engine",
    metavar="VERSION",
    default="",
    help="The KCL version for steps with no spec.engine.",
)
validate_option = click.option("--validate", is_flag=True, help="Fail on whatever the API server would refuse.")
compositions_option = click.option(
    "--compositions",
    type=PATH,
    multiple=True,
    help="The Compositions and XRDs of nested XRs, in a file or a folder. Repeatable.",
)
annotations_option = click.option(
    "-a",
    "--function-annotations",
    "annotations",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_pairs(lambda _, text: text),
    help="An annotation to set on every Function. Repeatable.",
)
schemas_option = click.option(
    "-s",
    "--schemas",
    "--required-schemas",
    "schemas",
    type=PATH,
    multiple=True,
    help="CRDs, XRDs or OpenAPI v3 documents, in a file or a folder. Repeatable.",
)
policy_option = click.option(
    "--policy",
    "policies",
    type=PATH,
    multiple=True,
    help="ValidatingAdmissionPolicies with their bindings and parameters, in a file or a folder. Repeatable.",
)
# Each flag reaches the command under the name of its field in `Inputs`.
pipeline_options = options(
    click.option("--xrd", type=PATH, help="The XR's CompositeResourceDefinition, to default and validate it."),
    click.option(
        "--context-values",
        "context",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_pairs(lambda key, text: yamlio.parse_one(text, f"--context-values {key}")),
        help="A key of the first step's context, as JSON or YAML. Repeatable.",
    ),
    click.option(
        "--context-files",
        metavar="KEY=FILE",
        multiple=True,
        callback=_pairs(lambda _, text: Path(text)),
        help="The same from a file. Repeatable.",
    ),
    click.option(
        "--function-credentials", "credentials", type=PATH, multiple=True, help="Secrets for the steps' credentials."
    ),
    annotations_option,
    use_engine,
)
# Not for `cluster`, which has real objects to read, and would delete what a skipped step composes.
fixture_options = options(
    click.option(
        "--skip-step",
        "stand_ins",
        metavar="NAME",
        multiple=True,
        callback=_skipped,
        help="Leave out this step, whose function is not at hand. Repeatable.",
    ),
    # For the settings file, which serves many Compositions: a step that a pipeline lacks is no mistake.
    click.option("--skip-step-if-present", "skipped", multiple=True, hidden=True),
    click.option(
        "-e",
        "--required-resources",
        "--extra-resources",
        "required",
        type=PATH,
        multiple=True,
        help="Resources that steps may ask for. Repeatable.",
    ),
    schemas_option,
    policy_option,
)
