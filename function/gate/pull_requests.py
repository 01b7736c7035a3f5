"""The pull request that a job of GitHub or GitLab runs for, and its one comment."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from function.common.errors import FunctionError
from function.net import trust
from function.net.transfer import is_loopback
from function.objects.values import dig, text_at

TOKEN_VARIABLE = "FUNCTION_KCL_COMMENT_TOKEN"
_MARKER = "<!-- function-kcl gate -->"
_MOST_PAGES, _PAGE, _SECONDS = 50, 100, 30


@dataclass(frozen=True)
class PullRequest:
    """Only numbers and commits are taken from the event, and none of what its author typed."""

    target: str
    head: str
    api: str = ""
    comments: str = ""
    """The path that lists its comments and takes a new one. Empty where there can be none."""
    edit: tuple[str, str] = ("", "")
    """The method and the path for editing a comment, without its ID."""


def pull_request(environment: Mapping[str, str]) -> PullRequest | None:
    get = environment.get
    if number := get("CI_MERGE_REQUEST_IID"):
        notes = f"/projects/{get('CI_MERGE_REQUEST_PROJECT_ID')}/merge_requests/{number}/notes"
        target, head = get("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""), get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
        return PullRequest(target, head, get("CI_API_V4_URL", ""), notes, ("PUT", notes))
    if (name := get("GITHUB_EVENT_NAME")) == "pull_request_target":
        raise FunctionError(
            "on pull_request_target, the checkout is either not the change, or a fork's beside your secrets; "
            "use pull_request"
        )
    if name not in ("pull_request", "merge_group"):
        return None
    try:
        event = json.loads(Path(get("GITHUB_EVENT_PATH", "")).read_bytes())
    except (OSError, ValueError):
        raise FunctionError("GITHUB_EVENT_PATH does not name a file of JSON") from None
    if name == "merge_group":
        return PullRequest(text_at(event, name, "base_sha"), "")
    issues = f"/repos/{get('GITHUB_REPOSITORY')}/issues"
    target, head = (text_at(event, name, side, "sha") for side in ("base", "head"))
    comments = f"{issues}/{dig(event, name, 'number')}/comments"
    return PullRequest(target, head, get("GITHUB_API_URL", ""), comments, ("PATCH", f"{issues}/comments"))


def comment(request: PullRequest, token: str, markdown: str) -> None:
    """Replace our earlier comment, or write the first. No redirect is followed, so the token goes nowhere else."""
    try:
        with httpx.Client(
            base_url=request.api,
            headers={"Authorization": f"Bearer {token}", "User-Agent": "function-kcl-py"},
            verify=trust.context((), trust.folders()),
            timeout=_SECONDS,
            trust_env=not is_loopback(httpx.URL(request.api).netloc.decode()),
        ) as client:
            earlier = next(_own_comments(client, request), None)
            method, path = (request.edit[0], f"{request.edit[1]}/{earlier}") if earlier else ("POST", request.comments)
            client.request(method, path, json={"body": f"{_MARKER}\n{markdown}"}).raise_for_status()
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        hint = "; the token may not write, as in a fork's run" * (status in (401, 403, 404))
        raise FunctionError(f"the API answered {status}{hint}") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, TypeError, KeyError) as error:
        raise FunctionError(f"no sound answer from the API ({type(error).__name__})") from None  # It may quote a token.


def _own_comments(client: httpx.Client, request: PullRequest) -> Iterator[int]:
    """Yield our comments' IDs, by marker and author: anyone can write the marker, and could then edit the verdict."""
    user = client.get("/user")  # A job's own token on GitHub is no user, and writes as a bot.
    own_id = user.json()["id"] if user.is_success else None
    for page in range(1, _MOST_PAGES + 1):
        answer = client.get(request.comments, params={"per_page": _PAGE, "page": page}).raise_for_status()
        found: list[Any] = answer.json()
        for each in found:
            author = dig(each, "user") or dig(each, "author")
            is_ours = dig(author, "id") == own_id if own_id else text_at(author, "type") == "Bot"
            if is_ours and text_at(each, "body").startswith(_MARKER):
                yield int(each["id"])
        if len(found) < _PAGE:
            return
