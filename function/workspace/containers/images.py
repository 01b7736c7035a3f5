"""Finds the image of a step's function: in its Function, or else among the project's dependencies."""

from contextlib import closing

from function.settings.sources import SourceSettings
from function.workspace.containers import keeper
from function.workspace.containers.client import find_client
from function.workspace.containers.spec import IMAGE_ANNOTATION
from function.workspace.definitions import Installed
from function.workspace.projects.layout import Project, dns_label, split_registry


def image_of(name: str, installed: Installed, project: Project | None, sources: SourceSettings) -> str:
    """Return where to pull the Function of this name from, or nothing if no file says."""
    if image := str(installed.annotations.get(IMAGE_ANNOTATION) or installed.resolved or installed.package):
        return project.rewritten(image) if project else image
    packages = (each.xpkg for each in (project.dependencies() if project else ()) if each.xpkg)
    package = next((each for each in packages if dns_label(split_registry(each.repository)[1]) == name), None)
    if not project or not package:
        return ""
    from function.sources.downloads import Downloads  # Many runs need no dependency.
    from function.workspace.projects.dependencies import reference_of

    find_client()  # Without one, the registry need not be asked.
    # Noted, so that a whole command runs one version, and asks the registry once.
    with keeper.notes() as known:
        if (key := f"{project.rewritten(package.repository)} {package.version}") not in known:
            with closing(Downloads(sources)) as downloads:
                known[key] = reference_of(package, project, downloads)
        return str(known[key])
