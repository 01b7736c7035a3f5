"""Imported first by a parked program, so that the fork comes before any of the program's own code.

`option` hands out the engine's own value and not a copy. Filling that in gives each call its options through the real
builtin, in every package.
"""
import json
import yaml
import kcl_plugin.function_kcl as plugin

_put = lambda target, key, value {
    target[key] = value
}

# `resume` returns only in a child. The list keeps a user's key from being read as the engine's error marker.
_resume = lambda given {
    len([_put(option(name), key, value) for name, fields in given[0] for key, value in fields]) >= 0
}
resumed = _resume(plugin.resume())

# These exit the process, unless the output is not of the shape that they expect.
exit_with_items = lambda sort_keys, ignore_none, items, kind {
    text = json.encode(items, sort_keys=sort_keys, ignore_none=ignore_none)
    plugin.items(text, json.encode(kind))
}

# The value comes in a list, because a comment may follow it and a line cannot end inside a call.
exit_with_expression = lambda sort_keys, ignore_none, values {
    plugin.documents(json.encode(values[0], sort_keys=sort_keys, ignore_none=ignore_none))
}

# The engine, too, takes a stream through YAML and back.
exit_with_stream = lambda values {
    plugin.documents(json.encode(yaml.decode_all(yaml.encode_all(values)) if typeof(values) == "list" else None))
}
