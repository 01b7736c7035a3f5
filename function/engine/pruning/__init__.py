"""Cuts a program's dependencies down to the declarations that it can name. docs/reference/server.md has the rule.

It works on text, since parsing a provider's models is most of the cost that it saves. It runs in an engine process,
so it reads only what the program could.
"""
