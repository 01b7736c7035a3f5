"""One request to the API server: retried while that may help, and then a one-line error."""

import json
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlencode

import urllib3
from urllib3.exceptions import HTTPError, ProtocolError

from function.common.errors import FunctionError
from function.kube.kubeconfig import Connection, NoAccessError
from function.objects.values import Object, dig

JSON = "application/json"
_PAUSES = (0.1, 0.4, 1.0, 2.0, 4.0)
_LONGEST_PAUSE = 30
_TIMEOUT = urllib3.Timeout(connect=10, read=70)  # The API server gives up on a request after 60 s.
# Server-side apply answers a field of the wrong name, type or form with status 500.
_SCHEMA_MISMATCH = re.compile(
    r"failed to create typed patch object(?: \(.*?\))?: (?:errors: )?"
    r"|failed to convert new object .*? unable to convert unstructured object to .*?Kind=\w+: "
)
_GO_VALUE = re.compile(r"&value\.valueUnstructured\{Value:(.*?)\}")


class ApiError(FunctionError):
    """The API server said no."""

    def __init__(self, message: str, code: int = 0, causes: Sequence[Object] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.causes = causes

    @property
    def is_invalid(self) -> bool:
        return self.code in (400, 422)

    @property
    def is_transient(self) -> bool:
        return self.code == 429 or self.code >= 500


class Transport:
    """Safe for threads. Every request of ours may be sent twice, as each states the result that it wants."""

    def __init__(self, connect: Callable[[], Connection]) -> None:
        self._connect = connect
        self._lock = threading.Lock()
        self.connection = connect()

    def request(
        self, method: str, path: str, body: Any = None, *, content_type: str = JSON, accept: str = JSON, **query: Any
    ) -> Object:
        parameters = urlencode({name: value for name, value in query.items() if value})
        target = f"{path}?{parameters}" if parameters else path
        data = None if body is None else json.dumps(body, ensure_ascii=False).translate(_NOT_YAML).encode()
        headers = {"Accept": accept} | ({"Content-Type": content_type} if data else {})
        pauses, renewed = list(_PAUSES), False
        while True:
            connection = self.connection
            try:
                response = _send(connection, method, target, data, headers)
            except (HTTPError, OSError) as error:
                if not (pauses and isinstance(error, ProtocolError)):  # A dropped connection, as in a restart.
                    raise _no_access(connection, f"cannot be reached: {_cause(error)}") from None
                time.sleep(pauses.pop(0))
                continue
            answer = _decode(response.data)
            if response.status == 401:
                if renewed:
                    raise _no_access(connection, "does not accept the credentials")
                self._renew(connection)
                renewed = True
            elif response.status < 300:
                if answer is None:
                    raise _no_access(connection, "does not answer as a Kubernetes API server")
                return answer
            elif (refusal := _refusal(response.status, answer or {})).is_transient and pauses:
                time.sleep(max(pauses.pop(0), _retry_after(response)))
            else:
                raise refusal

    def _renew(self, stale: Connection) -> None:
        """Get new credentials, as a plugin's may run out during a long wait."""
        with self._lock:
            if self.connection is stale:
                fresh = self._connect()
                if (fresh.context, fresh.server) != (stale.context, stale.server):
                    raise _no_access(stale, "is no longer the one that the kubeconfig names")
                self.connection = fresh


# The server reads an apply request as YAML, where these characters are line breaks or not allowed.
_NOT_YAML = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF)}


def _send(
    connection: Connection, method: str, target: str, data: bytes | None, headers: dict[str, str]
) -> urllib3.BaseHTTPResponse:
    url = connection.server + target
    return connection.pool.urlopen(
        method, url, body=data, headers=connection.headers | headers, timeout=_TIMEOUT, retries=False, redirect=False
    )


def _refusal(code: int, status: Object) -> ApiError:
    message, mismatches = _SCHEMA_MISMATCH.subn("", " ".join(str(status.get("message", "")).split()))
    code, message = 422 if mismatches else code, _GO_VALUE.sub(r"\1", message)
    if code == 429 or code >= 500 or not message:
        message = f"the cluster answered {code}: {message}".removesuffix(": ")
    return ApiError(message, code, dig(status, "details", "causes") or ())


def _decode(data: bytes) -> Object | None:
    try:
        answer = json.loads(data)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def _retry_after(response: urllib3.BaseHTTPResponse) -> int:
    seconds = response.headers.get("Retry-After", "")
    return min(int(seconds), _LONGEST_PAUSE) if seconds.isdecimal() else 0


def _no_access(connection: Connection, problem: str) -> NoAccessError:
    server = urllib3.util.parse_url(connection.server)._replace(auth=None)
    return NoAccessError(f"the cluster at {server} (context {connection.context}) {problem}")


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or next((arg for arg in error.args if isinstance(arg, BaseException)), None):
        error = inner
    return str(getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error)
