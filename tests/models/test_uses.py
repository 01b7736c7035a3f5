from function.models.uses import ModelUse, uses_in

PROGRAM = '''\
import models.io.example.v1 as example
import models.io.other.v1beta1
import regex
# import models.io.gone.v1 as example
"""
example.InDocstring
"""
a = example.Plain {}  # example.InComment
b = "${v1beta1.InText {}} it's" + str(v1beta1.AfterText)
c = a.example.Attribute or example.lower or regex.Other
'''


def test_finds_the_schemas_that_a_file_names():
    assert list(uses_in(PROGRAM, "models")) == [
        ModelUse("io.example.v1", "InDocstring", 6, is_certain=False),
        ModelUse("io.example.v1", "Plain", 8, is_certain=True),
        ModelUse("io.example.v1", "InComment", 8, is_certain=False),
        ModelUse("io.other.v1beta1", "InText", 9, is_certain=False),
        ModelUse("io.other.v1beta1", "AfterText", 9, is_certain=True),
    ]
