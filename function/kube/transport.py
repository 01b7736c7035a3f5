"""One request to the API server: retried while that may help, and then a one-line error."""

import json
import re
import threading
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode

import urllib3
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential
from urllib3.exceptions import HTTPError, ProtocolError

from function.common.errors import FunctionError
from function.common.yamlio import json_as_yaml
from function.kube.kubeconfig import Connection, NoAccessError, connect
from function.objects.kubernetes import Ref, meta
from function.objects.redaction import scrubbed
from function.objects.values import Object, non_empty

JSON = "application/json"
_ATTEMPTS = 6
_BACKOFF = wait_exponential(multiplier=0.1, exp_base=3, max=4)
_LONGEST_PAUSE = 30
_TIMEOUT = urllib3.Timeout(connect=10, read=70)  # The API server gives up on a request after 60 s.
# Server-side apply answers a field of the wrong name, type or form with status 500.
_SCHEMA_MISMATCH = re.compile(
    r"failed to create typed patch object(?: \(.*?\))?: (?:errors: )?"
    r"|failed to convert new object .*? unable to convert unstructured object to .*?Kind=\w+: "
)
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
_GO_VALUE = re.compile(r"&value\.valueUnstructured\{Value:(.*?)\}")


class ApiError(FunctionError):
    """The API server said no."""

    def __init__(self, message: str, code: int = 0, status: Object | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.code = code
        self.status = status or {}
        self.retry_after = retry_after

    @property
    def is_invalid(self) -> bool:
        return self.code in (400, 422)

    @property
    def is_transient(self) -> bool:
        return self.code == 429 or self.code >= 500


class Transport:
    """Sends requests, from any thread. Each may be sent twice, as it states the result that it wants."""

    def __init__(self, kubeconfig: str | None, context: str | None, on_warning: Callable[[str], None]) -> None:
        self._connect = partial(connect, kubeconfig, context)
        self._on_warning = on_warning
        self._warnings: set[str] = set()
        self._lock = threading.Lock()
        self.connection = self._connect()

    def request(
        self, method: str, path: str, body: Any = None, *, content_type: str = JSON, accept: str = JSON, **query: Any
    ) -> Object:
        parameters = urlencode(non_empty(query))
        target = f"{path}?{parameters}" if parameters else path
        retrying = Retrying(
            retry=retry_if_exception(_may_pass), stop=stop_after_attempt(_ATTEMPTS), wait=_pause, reraise=True
        )
        headers = {"Accept": accept} | ({} if body is None else {"Content-Type": content_type})
        for is_renewed in (False, True):
            connection = self.connection
            try:
                return retrying(self._send, connection, method, target, headers, body)
            except (HTTPError, OSError) as error:
                raise _no_access(connection, f"cannot be reached: {_cause(error)}") from None
            except ApiError as error:
                if error.code != 401:
                    raise
            if not is_renewed:
                self._renew(connection)
        raise _no_access(connection, "does not accept the credentials")

    def _send(self, connection: Connection, method: str, target: str, headers: dict[str, str], body: Any) -> Object:
        response = connection.pool.urlopen(
            method,
            connection.server + target,
            body=None if body is None else json_as_yaml(body),  # The server reads an apply request as YAML.
            headers=connection.headers | headers,
            timeout=_TIMEOUT,
            retries=False,
            redirect=False,
        )
        answer = _decode(response.data)
        for quoted in _WARNING.findall(response.headers.get("Warning", "")):
            self._warn(re.sub(r"\\(.)", r"\1", quoted), body if isinstance(body, dict) else {}, answer)
        if response.status >= 300:
            raise _refusal(response, answer or {})
        if answer is None:
            raise _no_access(connection, "does not answer as a Kubernetes API server")
        return answer

    def _warn(self, text: str, sent: Object, answer: Object | None) -> None:
        """Pass a warning on once. One that a read has drawn is about the whole kind, and needs no object's name."""
        text = scrubbed(text, sent, answer)
        with self._lock:
            message = f"{Ref.of(sent)}: {text}" if meta(sent, "name") and text not in self._warnings else text
            if message not in self._warnings:
                self._warnings.add(message)
                self._on_warning(message)

    def _renew(self, stale: Connection) -> None:
        """Get new credentials, as a plugin's may run out during a long wait."""
        with self._lock:
            if self.connection is stale:
                fresh = self._connect()
                if (fresh.context, fresh.server) != (stale.context, stale.server):
                    raise _no_access(stale, "is no longer the one that the kubeconfig names")
                self.connection = fresh


def _may_pass(error: BaseException) -> bool:
    """Whether to try again. A ProtocolError is a dropped connection, as in a restart."""
    return error.is_transient if isinstance(error, ApiError) else isinstance(error, ProtocolError)


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(_BACKOFF(state), error.retry_after if isinstance(error, ApiError) else 0)


def _refusal(response: urllib3.BaseHTTPResponse, status: Object) -> ApiError:
    message, mismatches = _SCHEMA_MISMATCH.subn("", " ".join(str(status.get("message", "")).split()))
    code, message = 422 if mismatches else response.status, _GO_VALUE.sub(r"\1", message)
    if code == 429 or code >= 500 or not message:
        message = f"the cluster answered {code}: {message}".removesuffix(": ")
    seconds = response.headers.get("Retry-After", "")
    return ApiError(message, code, status, min(int(seconds), _LONGEST_PAUSE) if seconds.isdecimal() else 0)


def _decode(data: bytes) -> Object | None:
    try:
        answer = json.loads(data)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def _no_access(connection: Connection, problem: str) -> NoAccessError:
    server = urllib3.util.parse_url(connection.server)._replace(auth=None)
    return NoAccessError(f"the cluster at {server} (context {connection.context}) {problem}")


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or next((arg for arg in error.args if isinstance(arg, BaseException)), None):
        error = inner
    return str(getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error)
