"""The settings file, `settings.toml` in the home, and the variables that override it."""

import os
import tomllib
from pathlib import Path

import msgspec

from yesterlog.events.errors import InvalidInput
from yesterlog.events.text_files import read_text

SETTINGS_FILE = "settings.toml"


class ModelSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The optional language model. None is used unless this table names one."""

    name: str
    """The model's name at the endpoint."""
    api: str = "openai"
    """`openai` for any compatible endpoint, or `anthropic`."""
    base_url: str | None = None
    """The endpoint. The default is the vendor's own."""
    api_key_env: str | None = None
    """The environment variable that holds the key. No other is read."""
    daily_tokens: int = 200_000
    """Work pauses at this many tokens a day, by UTC."""
    timeout_seconds: float = 60
    """The deadline of one request."""


class LearningSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """For a coding client or a command that answers `learn`."""

    daily_tokens: int = 200_000
    """Unattended learning pauses at this many tokens a day, by UTC."""
    timeout_seconds: float = 600
    """The deadline of one batch."""


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    embedder: str = "Xenova/all-MiniLM-L6-v2"
    """An ONNX embedding model: its name on Hugging Face, a folder, or `none`."""
    redact: bool = True
    """Blank secrets before they are stored."""
    tool_output_days: float | None = None
    """Erase tool steps after this many days. By default they are kept."""
    tool_output_megabytes: float | None = None
    """Erase the oldest tool steps beyond this size."""
    projections: tuple[str, ...] = ()
    """Your own projections, each as `module:Class` or `file.py:Class`."""
    model: ModelSettings | None = None
    learning: LearningSettings = LearningSettings()


def default_home() -> Path:
    return Path(os.path.expanduser(os.environ.get("YESTERLOG_HOME") or "~/.yesterlog"))


def load_settings(home: Path) -> Settings:
    path = home / SETTINGS_FILE
    text = read_text(path) if os.path.isfile(path) else ""
    try:
        settings = msgspec.convert(tomllib.loads(text), Settings)
    except (ValueError, msgspec.ValidationError) as error:
        raise InvalidInput(f"{path}: {error}") from error
    if embedder := os.environ.get("YESTERLOG_EMBEDDER"):
        return msgspec.structs.replace(settings, embedder=embedder)
    return settings
