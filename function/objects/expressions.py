"""JMESPath as a yes-or-no question about a resource, for `select` and `ready-when`.

The library's own messages quote the data, which may be a Secret's, so none of them is passed on.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jmespath
from jmespath import exceptions, functions, visitor

from function.common.checkpoints import checkpoint
from function.common.wording import quoted
from function.objects.values import Object

# Expressions run in the server's process, and a short one can double its data 50 times.
_BUDGET = 1_000_000
_LONGEST = 4096
_GROWING = ("function_expression", "literal", "multi_select_dict", "multi_select_list")


@lru_cache(maxsize=256)
def predicate(expression: str) -> Callable[[Object], bool]:
    """Compile an expression. This, and the function that it returns, raise ValueError with the reason."""
    if len(expression) > _LONGEST:
        raise ValueError(f"the expression is longer than {_LONGEST} characters")
    try:
        tree: Any = jmespath.compile(expression).parsed
        _check_calls(tree)
    except (exceptions.JMESPathError, RecursionError) as error:
        raise ValueError(f"{quoted(expression)} is not valid JMESPath: {_syntax_fault(error)}") from None

    def holds(resource: Object) -> bool:
        checkpoint()
        try:
            value = _Interpreter().visit(tree, resource)
        except exceptions.JMESPathTypeError as error:
            problem = f"{error.function_name}() takes {' or '.join(error.expected_types)}"
        except _TooCostlyError:
            problem = "it makes too much data"
        except (ArithmeticError, RecursionError, TypeError, ValueError):
            problem = "an operator or function got a value that it cannot take"
        else:
            return value is not False and value not in (None, "", [], {})  # As in JMESPath, 0 is true.
        raise ValueError(f"{quoted(expression)} failed: {problem}")

    return holds


def _syntax_fault(error: Exception) -> str:
    if isinstance(error, exceptions.ArityError | exceptions.UnknownFunctionError):
        return str(error)
    if isinstance(error, exceptions.IncompleteExpressionError | exceptions.EmptyExpressionError):
        return "it is incomplete"
    if isinstance(error, exceptions.ParseError):
        hint = "; numbers go in backticks, like `0`" if getattr(error, "token_type", "") == "NUMBER" else ""
        return f"see character {getattr(error, 'lex_position', getattr(error, 'lexer_position', 0)) + 1}{hint}"
    return "it is nested too deeply"


def _check_calls(node: Any) -> None:
    """Check each call's name and arity now. The library waits until data reaches it, which may be much later."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        name, given = node["value"], len(node["children"])
        if name not in functions.Functions.FUNCTION_TABLE:
            raise exceptions.UnknownFunctionError(f"there is no function {name}()")
        signature: Any = functions.Functions.FUNCTION_TABLE[name]["signature"]
        if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
            raise exceptions.ArityError(len(signature), given, name)
    for child in node["children"]:
        _check_calls(child)


class _TooCostlyError(Exception):
    pass


class _NullSafeFunctions(functions.Functions):
    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        """Call a function. Of a missing field it is null, like any other lookup, since a status fills in over time."""
        match function_name, resolved_args:
            case "join", [str(glue), list(parts)] if len(glue) * len(parts) > _BUDGET:
                raise _TooCostlyError
        try:
            return super().call_function(function_name, resolved_args)
        except exceptions.JMESPathTypeError as error:
            if error.current_value is None:
                return None
            raise


_OPTIONS = visitor.Options(custom_functions=_NullSafeFunctions())


class _Interpreter(visitor.TreeInterpreter):
    def __init__(self) -> None:
        super().__init__(_OPTIONS)
        self._budget = _BUDGET

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        value = super().visit(node, *args, **kwargs)
        self._spend(value if node["type"] in _GROWING else None)
        return value

    def _spend(self, value: Any) -> None:
        self._budget -= 1 + (len(value) // 8 if isinstance(value, str) else 0)
        if self._budget < 0:
            raise _TooCostlyError
        if isinstance(value, dict | list):
            for part in (*value, *value.values()) if isinstance(value, dict) else value:
                self._spend(part)
