"""`function-kcl engines`: the versions of KCL on this machine."""

import click

from function.common.wording import printable
from function.engine import versions
from function.tools.engines.install import available, install


@click.group()
def engines() -> None:
    """List and install versions of KCL, for --like and spec.engine."""


@engines.command("list")
def list_engines() -> None:
    """Show the engines that are installed, and those that can be."""
    present = versions.installed([])
    for version, folder in present.items():
        click.echo(printable(f"{version}  {folder or 'the default'}"))
    for version in (each for each in available() if each not in present):
        click.echo(f"{version}  not installed")


@engines.command("install")
@click.argument("wanted", metavar="VERSION...", nargs=-1, required=True)
def install_engines(wanted: tuple[str, ...]) -> None:
    """Install versions of KCL for this user, such as 0.11.2 or 0.13. Every command then finds them.

    They come from the package index that pip or uv is set up with, and must match the hashes in this release.
    """
    for version, was_missing in map(install, wanted):
        click.echo(f"Installed KCL {version}." if was_missing else f"KCL {version} is already installed.")
