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

# These exit the process, unless `items` is not a list.
exit_with_items = lambda sort_keys, ignore_none, items, has_kind, kind {
    text = json.encode(items, sort_keys=sort_keys, ignore_none=ignore_none)
    before = '"kind": ' + json.encode(kind) + ", " if has_kind else ""
    plugin.exit("{" + before + '"items": ' + text + "}") if text.startswith("[") else None
}

# The value comes in a list, because a comment may follow it and a line cannot end inside a call.
exit_with_expression = lambda sort_keys, ignore_none, values {
    plugin.exit(json.encode(values[0], sort_keys=sort_keys, ignore_none=ignore_none))
}

# The engine, too, takes a stream through YAML and back.
exit_with_stream = lambda values {
    plugin.exit(json.encode(yaml.decode_all(yaml.encode_all(values)) if typeof(values) == "list" else None))
}
