"""How one process runs programs. Every command that runs KCL builds these from the same flags."""

from dataclasses import dataclass, field

from function.settings.engine import EngineSettings
from function.settings.sources import SourceSettings


@dataclass(frozen=True)
class Sanitizing:
    marker: str = "[user]"
    """Starts the messages that are shown all the same."""
    message: str = "Unexpected error while composing resources. Contact your platform administrator."


@dataclass(frozen=True)
class Settings:
    sources: SourceSettings = field(default_factory=SourceSettings)
    engine: EngineSettings = field(default_factory=EngineSettings)
    default_source: str = ""
    like: str = ""
    """The release of function-kcl to answer as."""
    sanitizing: Sanitizing | None = None
    max_source_size: int = 4 * 2**20
    max_depth: int = 100
    max_response_size: int = 4 * 2**20  # grpc-go's default, which Crossplane does not change.
