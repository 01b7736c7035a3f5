"""Authenticates with an OCI registry: a 401 names Basic or a token server, and the request is sent again."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import httpx

from function.common.errors import FunctionError
from function.net import web
from function.net.transfer import IDENTITY_TOKEN, Login, Outage, Transfer, host_of, refused

_DENIED = (401, 403)


class Repository:
    """One repository of a registry, for the length of one transfer."""

    def __init__(self, host: str, name: str, transfer: Transfer) -> None:
        self.host = host
        self._name = name
        self.transfer = transfer
        self._schemes = ["http"] if transfer.plain_http else ["https", "http"][: 1 + transfer.insecure]
        self._challenge = ""
        self._login: Login | None = None
        self._authorization: dict[str, str] = {}

    @contextmanager
    def get(self, path: str, *, accept: str = "*/*", method: str = "GET") -> Iterator[httpx.Response]:
        """Yield an answer of 200 or 404. A path that starts with a slash is not relative to the repository."""
        path = path if path.startswith("/") else f"/v2/{self._name}/{path}"
        # After the first login, it is renewed once.
        for logins_left in range(1 if self._authorization else 2, -1, -1):
            with self._send(path, {"Accept": accept, **self._authorization}, method) as response:
                if response.status_code in (200, 404):
                    yield response
                    return
                if response.status_code not in _DENIED:
                    raise web.unexpected(response, self.host)
                if not web.same_origin(httpx.URL(self._origin), response.url):
                    # Whoever we were redirected to must not be able to ask for the login.
                    raise Outage(f"{self.host} redirected to a server that denied access")
                self._challenge = response.headers.get("WWW-Authenticate", self._challenge)
            if not logins_left or not self._log_in():
                break
        raise refused(self.host, with_login=self._login is not None)

    @property
    def _origin(self) -> str:
        return f"{self._schemes[0]}://{'registry-1.docker.io' if host_of(self.host) == 'docker.io' else self.host}"

    @contextmanager
    def _send(self, path: str, headers: dict[str, str], method: str) -> Iterator[httpx.Response]:
        with ExitStack() as stack:
            try:
                response = stack.enter_context(web.request(self.transfer, self._origin + path, headers, method=method))
            except web.NoConnection:
                if len(self._schemes) == 1:
                    raise
                del self._schemes[0]
                response = stack.enter_context(self._send(path, headers, method))
            del self._schemes[1:]
            yield response

    def _log_in(self) -> bool:
        """Return whether there is anything new to try."""
        self._login = self.transfer.login()
        before = self._authorization
        if bearer := re.search(r"\bbearer\s(.*)", self._challenge, re.IGNORECASE):
            pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]*))', bearer[1])
            token = self._token({name.lower(): quoted or bare for name, quoted, bare in reversed(pairs)})
            self._authorization = {"Authorization": f"Bearer {token}"}
            return True
        if self._login:
            self._authorization = {"Authorization": self._login.basic}
        return self._authorization != before

    def _token(self, challenge: dict[str, str]) -> str:
        realm = challenge.get("realm", "")
        if not realm.startswith(("https://", f"{self._schemes[0]}://")):
            raise FunctionError(f"{self.host} names a token server that is not https")
        asked = {"service": challenge.get("service", ""), "scope": f"repository:{self._name}:pull"}
        asked = {name: challenge.get(name) or value for name, value in asked.items() if value}
        if self._login and self._login.username == IDENTITY_TOKEN:
            form = {"grant_type": "refresh_token", "refresh_token": self._login.password, "client_id": "function-kcl"}
            asking = web.request(self.transfer, realm, {}, method="POST", form=form | asked)
        else:
            url = f"{realm}{'&' if '?' in realm else '?'}{httpx.QueryParams(asked)}"
            asking = web.request(self.transfer, url, {"Authorization": self._login.basic} if self._login else {})
        with asking as response:
            if response.status_code in (400, *_DENIED):
                raise refused(self.host, with_login=self._login is not None)
            if response.status_code != 200:
                raise web.unexpected(response, f"the token server of {self.host}")
            answer = self.parse(web.read(self.transfer, response), "token", "access_token")
        return str(answer.get("token") or answer.get("access_token"))

    def parse(self, body: bytes, *fields: str) -> dict[str, Any]:
        """Read a JSON answer. One without any of the fields is not the registry's, but perhaps a proxy's."""
        try:
            if isinstance(content := json.loads(body), dict) and content.keys() & fields:
                return content
        except (ValueError, RecursionError):
            pass
        raise Outage(f"{self.host} did not answer as an OCI registry does")
