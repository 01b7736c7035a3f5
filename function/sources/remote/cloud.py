"""Registry logins from the pod's cloud identity, through the vendors' libraries, which are optional extras."""

import base64
import functools
import re

from function.common.errors import FunctionError
from function.net.transfer import Login, Outage

_REGISTRIES = {
    "aws": re.compile(r"[0-9]{12}\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)"),
    "gcp": re.compile(r"(?:[a-z0-9-]+\.)?gcr\.io|[a-z0-9-]+\.pkg\.dev"),
}


def is_registry_of(provider: str, host: str) -> bool:
    return _REGISTRIES[provider].fullmatch(host) is not None


def login(provider: str, host: str, timeout: float) -> Login:
    try:
        return _aws(host, timeout) if provider == "aws" else _gcp(timeout)
    except ImportError:
        raise FunctionError(f"the provider {provider} needs: pip install 'function-kcl-py[{provider}]'") from None
    except Exception as error:
        # Their messages hold request ids and parts of answers; the kind of error is enough to act on.
        response = getattr(error, "response", None)
        kind = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
        raise Outage(f"cannot log in with the pod's {provider} identity: {kind or type(error).__name__}") from None


def _aws(host: str, timeout: float) -> Login:
    import logging

    import boto3
    from botocore.config import Config

    logging.getLogger("botocore").setLevel(logging.WARNING)  # Its debug log holds the token.
    session = boto3.Session()
    match = _REGISTRIES["aws"].fullmatch(host)
    config = Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 2})
    ecr = session.client("ecr", region_name=match[1] if match else session.region_name or "us-east-1", config=config)
    token = ecr.get_authorization_token()["authorizationData"][0]["authorizationToken"]
    username, _, password = base64.b64decode(token).decode().partition(":")
    return Login(username, password)


def _gcp(timeout: float) -> Login:
    import google.auth
    from google.auth.transport.requests import Request

    credentials, _ = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
    credentials.refresh(functools.partial(Request(), timeout=timeout))  # type: ignore[no-untyped-call]
    return Login("oauth2accesstoken", str(credentials.token))
