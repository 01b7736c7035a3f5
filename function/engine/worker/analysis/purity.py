"""Whether a program's result depends on nothing but its text and its options.

Only what is known to be pure is listed, so that a builtin that a later engine adds is never cached by mistake.
"""

from function.engine.worker.frontend import syntax
from function.engine.worker.frontend.syntax import Node
from function.engine.worker.guards import plugin

_PURE_MEMBERS = {
    "base32": "decode encode",
    "base64": "decode encode",
    "collection": "union_all",
    "crypto": "blake3 md5 sha1 sha224 sha256 sha384 sha512",
    "datetime": "validate",
    "file": "",
    plugin.PACKAGE: "entry every glob hidden option read variable write",
    "json": "decode encode validate",
    "manifests": "yaml_stream",
    "math": "ceil exp expm1 factorial floor gcd isfinite isinf isnan log log10 log1p log2 modf pow sqrt",
    "net": """CIDR_host CIDR_netmask CIDR_subnet CIDR_subnets IP_string is_IP is_IP_in_CIDR is_IPv4 is_global_unicast_IP
        is_interface_local_multicast_IP is_link_local_multicast_IP is_link_local_unicast_IP is_loopback_IP
        is_multicast_IP is_unspecified_IP join_host_port parse_CIDR parse_IP split_host_port to_IP4 to_IP6""",
    "regex": "compile findall match replace search split",
    "runtime": "catch",
    "template": "execute html_escape",
    "units": """G Gi K Ki M Mi NumberMultiplier P Pi T Ti k m n u
        to_G to_Gi to_K to_Ki to_M to_Mi to_P to_Pi to_T to_Ti to_m to_n to_u""",
    "yaml": "decode decode_all encode encode_all validate",
}
_PURE = {f"{module}.{member}" for module, members in _PURE_MEMBERS.items() for member in members.split()}


def impurity(packages: dict[str, list[Node]], references: dict[str, set[tuple[str, ...]]]) -> str:
    """Return a builtin that the program may use and that is not known to be pure, or nothing."""
    used = set()
    for package, modules in packages.items():
        imports = syntax.imports(modules)
        for first, *rest in references[package]:
            # What is imported and has no files is built in.
            used |= {".".join([module, *rest[:1]]) for module in imports.get(first, ()) if module not in packages}
    return min(used - _PURE, default="")
