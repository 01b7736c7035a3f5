"""From an input to a program: its root, its entries, its options, and one flat table of dependencies."""

from dataclasses import replace

from function.call.input import Spec
from function.call.program import INLINE_FILE, Program
from function.common.errors import FunctionError
from function.common.log import logger
from function.sources import options, trees
from function.sources.kclmod import Dependency, parse_dependencies, read_manifest
from function.sources.locations import Oci, Reference, label
from function.sources.locator import Found, Locator
from function.sources.places import MANIFEST, NOWHERE, Place, naming

_MOST_PACKAGES = 500
_DEEPEST = 50

Declared = tuple[Dependency, Found]
"""A dependency, and the package that declares it."""
Table = dict[str, tuple[str, Place]]
"""The key and the folder of each dependency, by its import name."""


def resolve(locator: Locator, spec: Spec, reference: Reference | None, common: list[Declared]) -> Program:
    """`reference` is None for an inline source, and `common` holds the dependencies that every program gets."""
    here = locator.here
    with naming("spec.dependencies"):
        own = [(dependency, Found(here)) for dependency in parse_dependencies(spec.dependencies)]
    by_key = {declared[0].key: declared for declared in common + own}
    extra = [by_key[key] for key in sorted(by_key)]
    if reference is None:
        root = locator.hold(trees.inline(locator.shared.store, spec.source, spec.files))
        source = Found(Place(root.path / INLINE_FILE, root.tree))
        return _program(locator, spec, source, root if spec.files else here, extra)
    if spec.files:
        raise FunctionError("spec.files needs an inline source, and this one is a location")
    with naming(f"source {label(spec.source)}"):
        source = _rooted(locator, locator.source(reference, label(spec.source)))
        # A folder that stands in for a fetched package must behave like it.
        is_local = spec.source.startswith(("/", ".")) and source.place.tree is None
        return _program(locator, spec, source, here if is_local else locator.disk.root_of(source.place), extra)


def _rooted(locator: Locator, source: Found) -> Found:
    tree, root = source.place.tree, locator.disk.root_of(source.place)
    if tree is None or locator.disk.find(root, MANIFEST):
        return source
    copy = locator.hold(trees.with_manifest(locator.shared.store, tree, root))
    return replace(source, place=Place(copy.path / source.place.path.relative_to(tree), copy.tree))


def _program(locator: Locator, spec: Spec, source: Found, cwd: Place, extra: list[Declared]) -> Program:
    disk = locator.disk
    root = disk.root_of(source.place)
    manifest = read_manifest(disk, root)
    profile = options.read_profile(disk, root, manifest.profile)
    settings = options.read_settings(disk, root, spec.config.settings, [cwd, locator.here, root])

    packages: dict[str, Place] = {}
    for layer in profile + settings:
        for name, (start, path) in layer.packages.items():
            with naming(f"package_maps: {label(name)}"):
                packages[name] = disk.need(start, path)
    walk = _Walk(locator, root)
    table = walk.table(extra, {})
    declared = [(dependency, replace(source, place=root)) for dependency in manifest.dependencies]
    _add(table, walk.table(declared, {root: "the source"}))
    packages |= {name: place for name, (_, place) in table.items()}

    listed = [file for layer in settings for file in layer.files] or [file for layer in profile for file in layer.files]
    if listed and source.place == root:
        entries = options.expand_entries(disk, listed, root, packages)
    else:
        entries = options.kcl_files(disk, source.place)
    # With each folder goes its whole tree, since a monorepo's package may link to a file beside it.
    fixed = (path for place in (root, *packages.values()) if place.tree for path in (place.path, place.tree))
    return Program(
        root=root.path,
        entries=tuple(entries),
        cwd=root.path if cwd is NOWHERE else cwd.path,
        packages=tuple((name, packages[name].path) for name in sorted(packages)),
        options=options.merge(profile + settings, spec.config),
        fixed=tuple(dict.fromkeys(fixed)),
    )


class _Walk:
    """Visits dependencies as kpm does: depth first and in key order, and of two with one name the later wins."""

    def __init__(self, locator: Locator, root: Place) -> None:
        self._locator = locator
        self._root = root
        self._tables: dict[Found, Table] = {}

    def table(self, declared: list[Declared], chain: dict[Place, str]) -> Table:
        table: Table = {}
        for dependency, parent in declared:
            dependency = self._completed(dependency)
            with naming(f"dependency {dependency.key} ({dependency.label})"):
                found = self._locator.dependency(dependency, parent, self._root)
                _add(table, {dependency.import_name: (dependency.key, found.place)})
                below = self._below(found, dependency.key, chain)
            _add(table, below)
        return table

    def _below(self, package: Found, key: str, chain: dict[Place, str]) -> Table:
        if package.place in chain:
            keys = list(chain.values())[list(chain).index(package.place) :]
            raise FunctionError(f"the dependencies form a cycle: {' -> '.join([*keys, key])}")
        if package not in self._tables:
            if len(chain) >= _DEEPEST or len(self._tables) >= _MOST_PACKAGES:
                raise FunctionError(f"more than {_MOST_PACKAGES} packages, or dependencies more than {_DEEPEST} deep")
            if not self._locator.disk.find(package.place, MANIFEST):
                raise FunctionError("it has no kcl.mod, which KCL needs to import a package")
            declared = [(child, package) for child in read_manifest(self._locator.disk, package.place).dependencies]
            self._tables[package] = self.table(declared, {**chain, package.place: key})
        return self._tables[package]

    def _completed(self, dependency: Dependency) -> Dependency:
        if not isinstance(dependency.reference.location, Oci):
            return dependency
        at = self._locator.shared.kpm.complete(dependency.reference.location, short_form=dependency.short_form)
        shown = f"oci://{at.host}/{at.repository}{at.tag and ':' + at.tag}{at.digest and '@' + at.digest}"
        return replace(dependency, reference=replace(dependency.reference, location=at), label=label(shown))


def _add(table: Table, later: Table) -> None:
    for name, (key, place) in later.items():
        earlier_key, earlier = table.get(name, (key, place))
        if earlier_key != key:
            raise FunctionError(f"the dependencies {earlier_key} and {key} would both be imported as {name}")
        if earlier != place:
            logger().info("Two packages have one name; the one visited last is used", dependency=key)
        table[name] = key, place
