"""The right answers are those of Masterminds/semver 3.4, which the Crossplane CLI uses."""

import pytest

from function.workspace.projects.versions import choose_tag

TAGS = ["v1.0.0", "v1.9.0", "v1.10.1", "v2.0.0-rc.0", "v2.1.0", "v2.2.0", "v3.0.0-rc.1", "v2", "latest", "sha256-a.sig"]


@pytest.mark.parametrize(
    ("constraint", "tag"),
    [
        ("v1", "v1.10.1"),
        (">=v0.0.0", "v2.2.0"),
        (">= v1.0.0, <v2.0.0", "v1.10.1"),
        ("~v1.9", "v1.9.0"),
        ("1.9.0", "v1.9.0"),
        (">=v2, !=v2.2.0", "v2.1.0"),
        (">=v3.0.0-rc.0", "v3.0.0-rc.1"),
        ("v4", None),
        ("latest", "latest"),
        ("stable", None),
        ("!=v2", "v1.10.1"),
        ("!=2.2.x", "v2.1.0"),
        (">=v1, !=v2.x || v9", "v1.10.1"),
        ("v1.0.0 || !=v1.0.0, <v1.1", "v1.0.0"),
        (">v1 <v2.1", "v2"),
        ("<=v2.1", "v2.1.0"),
        ("v1.0 - v1.9", "v1.9.0"),
        ("^v1.2", "v1.10.1"),
        ("~>v1", "v1.10.1"),
        (">=v1.0.0-0", "v3.0.0-rc.1"),
        ("*", "v2.2.0"),
    ],
)
def test_the_highest_version_within_a_constraint(constraint, tag):
    assert choose_tag(constraint, TAGS) == tag
