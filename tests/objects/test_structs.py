import json

import pytest
from google.protobuf.struct_pb2 import Struct
from hypothesis import given
from hypothesis import strategies as st

from function.common.errors import FunctionError
from function.objects import structs

_FRACTIONS = st.floats(allow_nan=False, allow_infinity=False).filter(lambda number: not number.is_integer())
_SCALARS = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | _FRACTIONS | st.text()
_VALUES = st.recursive(_SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=15)


@given(st.dictionaries(st.text(), _VALUES))
def test_filling_is_protobufs_own_update_and_converting_back_sorts_the_keys(content):
    ours, theirs = Struct(), Struct()
    ours["earlier"] = 1
    structs.fill(ours, content)
    theirs.update(content)
    assert ours == theirs
    assert json.dumps(structs.to_dict(ours)) == json.dumps(content, sort_keys=True)


@pytest.mark.parametrize("content", [{"a": {"b": {}}}, {"a": [[1]]}, {"a": [{"b": 1}]}])
def test_both_checks_count_depth_alike(content):
    structs.fill(Struct(), content, 3)
    structs.check_depth([content], 3, "it")
    with pytest.raises(FunctionError, match="more than 2 deep"):
        structs.fill(Struct(), content, 2)
    with pytest.raises(FunctionError, match="more than 2 deep"):
        structs.check_depth([content], 2, "it")
