import pytest

from function.server.listener import addresses


@pytest.mark.parametrize(
    ("address", "want"),
    [
        (":9443", ("", 9443)),
        ("0.0.0.0:9443", ("0.0.0.0", 9443)),
        ("localhost:0", ("localhost", 0)),
        ("[::]:9443", ("::", 9443)),
        ("[fe80::1%eth0]:65535", ("fe80::1%eth0", 65535)),
    ],
)
def test_split(address, want):
    assert addresses.split(address) == want
    assert addresses.join(*want) == address


@pytest.mark.parametrize("address", ["", "9443", "host", ":", ":65536", ":-1", "::1:80", "http://host:80", "a..b:80"])
def test_split_refuses(address):
    with pytest.raises(OSError, match="not an address such as :9443"):
        addresses.split(address)
