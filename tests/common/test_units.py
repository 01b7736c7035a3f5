import pytest
from hypothesis import given
from hypothesis import strategies as st

from function.common.units import format_duration, format_size, parse_duration, parse_size


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("0s", 0),
        ("30s", 30),
        ("+5m", 300),
        ("1h30m", 5400),
        ("30m1h", 5400),
        ("1.5h", 5400),
        (".5s", 0.5),
        ("5.s", 5),
        ("1m1ms", 60.001),
        ("300ms", 0.3),
        ("2us", 2e-6),
        ("2\N{MICRO SIGN}s", 2e-6),
        ("2\N{GREEK SMALL LETTER MU}s", 2e-6),
        ("1ns", 1e-9),
        ("2562047h", 2562047 * 3600),
    ],
)
def test_durations_are_read_as_go_reads_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "30", "s", ".s", "1d", "1S", "1 s", " 1s", "1s\n", "-1s", "1h-1m", "1e3s", "1,5s", "٣s", "2562048h"]
)
def test_other_text_is_no_duration(text):
    with pytest.raises(ValueError, match="is not a duration such as 30s"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("0", 0),
        ("4096", 4096),
        ("10B", 10),
        ("1k", 1000),
        ("20M", 20_000_000),
        ("20MB", 20_000_000),
        ("512Mi", 512 * 2**20),
        ("512mib", 512 * 2**20),
        ("1.5 GiB", 3 * 2**29),
        ("1Ti", 2**40),
    ],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize("text", ["", "Mi", "-1", "1i", "1Xi", "1,5Gi", "1Gi\n", "1\N{KELVIN SIGN}i", "9" * 101])
def test_other_text_is_no_size(text):
    with pytest.raises(ValueError, match="is not a size such as 512Mi"):
        parse_size(text)


@pytest.mark.parametrize(
    ("size", "text"), [(1023, "1023 bytes"), (1024, "1 KiB"), (3 * 2**19, "1.5 MiB"), (2**31, "2 GiB")]
)
def test_format_size(size, text):
    assert format_size(size) == text


@given(st.integers(0, 999), st.integers(0, 59), st.integers(0, 59))
def test_the_terms_of_a_duration_add_up(hours, minutes, seconds):
    assert parse_duration(f"{hours}h{minutes}m{seconds}s") == hours * 3600 + minutes * 60 + seconds


@given(st.integers(0, 999_999))
def test_a_formatted_duration_reads_back(milliseconds):
    assert parse_duration(format_duration(milliseconds / 1000)) == milliseconds / 1000
