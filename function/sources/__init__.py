"""Turns an input's source and dependencies into folders on disk. This is a request's only network client."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from function.sources.sources import Sources as Sources
else:

    def __getattr__(name: str) -> Any:
        """Load `Sources` on first use, so that the command line can import the settings alone quickly."""
        if name != "Sources":
            raise AttributeError(name)
        from function.sources.sources import Sources

        return Sources
