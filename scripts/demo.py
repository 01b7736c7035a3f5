"""Start the real server on loopback, render example/ through it, and stop it. `make demo` runs this."""

import json
import subprocess
import sys
from pathlib import Path

FUNCTION_KCL = Path(sys.executable).with_name("function-kcl")
EXAMPLE = Path(__file__).resolve().parent.parent / "example"


def wait_for_address(server: subprocess.Popen[str]) -> str:
    """Show the server's log up to the line that says which port it took."""
    assert server.stderr
    for line in server.stderr:
        sys.stderr.write(line)
        if line.startswith("{") and (entry := json.loads(line))["msg"] == "serving":
            return str(entry["address"])
    sys.exit("The server did not start.")


def main() -> int:
    serve = [FUNCTION_KCL, "--insecure", "--address=127.0.0.1:0", "--metrics-address="]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            files = [EXAMPLE / name for name in ("xr.yaml", "composition.yaml", "functions.yaml")]
            target = f"render.crossplane.io/runtime-development-target={wait_for_address(server)}"
            rendered = subprocess.run([FUNCTION_KCL, "render", *files, "--function-annotations", target])
        finally:
            server.terminate()
            sys.stderr.write(server.communicate()[1])
    return rendered.returncode or server.returncode


if __name__ == "__main__":
    sys.exit(main())
