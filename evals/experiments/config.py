"""What an experiment varies: models, their prices, memory settings and options."""

import functools
import hashlib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from evals.model import EvalError

MemorySetting = Literal["none", "full", "grep", "yesterlog", "yesterlog-no-dreaming"]
MEMORY_SETTINGS: tuple[MemorySetting, ...] = get_args(MemorySetting)
Client = Literal["opencode", "claude-code"]

_Dollars = Annotated[float, msgspec.Meta(ge=0)]
_Count = Annotated[int, msgspec.Meta(ge=1)]
_Label = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]
_PRESETS = Path(__file__).with_name("presets.toml")
_ROOT = Path(__file__).resolve().parents[2]


class Usage(msgspec.Struct, frozen=True, omit_defaults=True):
    """The tokens of one request. `input` leaves out those of the provider's cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    memory: int = 0
    """How many of the prompt's tokens came from memory."""

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For a million tokens, in a request whose prompt is longer than `above`."""

    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None
    above: int = 0


class Model(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    window: _Count
    prices: Annotated[tuple[Price, ...], msgspec.Meta(min_length=1)]
    api: Literal["openai", "anthropic"] = "openai"
    base_url: str | None = None
    api_key_env: str | None = None
    reply_tokens: _Count = 8192
    timeout_seconds: float = 600

    @property
    def identity(self) -> tuple[object, ...]:
        """What decides its replies. Shards with other keys share it."""
        return self.name, self.api, self.base_url, self.reply_tokens

    def dollars(self, usage: Usage) -> float:
        tiers = sorted(self.prices, key=lambda price: price.above)
        price = next((p for p in reversed(tiers) if usage.prompt > p.above), tiers[0])
        read = price.input if price.cache_read is None else price.cache_read
        write = price.input if price.cache_write is None else price.cache_write
        cached = usage.cache_read * read + usage.cache_write * write
        return (usage.input * price.input + usage.output * price.output + cached) / 1e6


class Cell(msgspec.Struct, frozen=True):
    """One model with one memory setting."""

    label: str
    model: Model
    memory: MemorySetting

    @property
    def name(self) -> str:
        return f"{self.label}:{self.memory}"

    @property
    def uses_yesterlog(self) -> bool:
        return self.memory.startswith("yesterlog")


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    models: dict[_Label, Model]
    presets: dict[str, list[str]]
    judge: str

    def model(self, label: str) -> Model:
        if label not in self.models:
            known = ", ".join(self.models)
            raise EvalError(f"no model is called {label!r}: use {known}, or add it with --config")
        return self.models[label]

    def cell(self, name: str) -> Cell:
        label, _, wanted = name.partition(":")
        for memory in MEMORY_SETTINGS:
            if memory == wanted:
                return Cell(label, self.model(label), memory)
        raise EvalError(f"{name!r} is not MODEL:MEMORY, with one of {', '.join(MEMORY_SETTINGS)}")

    def preset(self, name: str) -> list[Cell]:
        if name not in self.presets:
            raise EvalError(f"no preset is called {name!r}: use {', '.join(self.presets)}")
        return [self.cell(cell) for cell in self.presets[name]]


class Options(msgspec.Struct, frozen=True, kw_only=True):
    data: Path
    out: Path
    percent: float = 12
    judge: Model | None = None
    depth: int = 10
    """How many items a search may bring…"""
    memory_tokens: int = 4000
    """…and how long they may be together."""
    vectors: bool = True
    max_dollars: float = 10
    max_tokens: int | None = None
    shard: tuple[int, int] = (1, 1)
    client: Client = "opencode"
    repositories: str = "https://github.com/{repo}"
    minutes: float = 30
    retest: bool = True

    def memory_identity(self, cell: Cell) -> tuple[object, ...]:
        """What decides the memory that a cell's model is given."""
        search = (self.depth, self.memory_tokens) if cell.memory not in ("none", "full") else ()
        product = (self.vectors, _product_digest()) if cell.uses_yesterlog else ()
        return cell.memory, *search, *product


def load_config(path: Path | None = None, *, key_env: str | None = None) -> Config:
    """`key_env` takes the place of every model's own variable."""
    try:
        tables = tomllib.loads(_PRESETS.read_text("utf-8"))
        own = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
        config = msgspec.convert(_merged(tables, own), Config)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise EvalError(f"cannot use {path}: {error}") from error
    for label, model in config.models.items():
        if key_env and model.api_key_env:
            config.models[label] = msgspec.structs.replace(model, api_key_env=key_env)
    return config


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()[:32]


def _merged(defaults: Any, own: Any) -> Any:
    if isinstance(defaults, dict) and isinstance(own, dict):
        return defaults | {key: _merged(defaults.get(key), value) for key, value in own.items()}
    return own


@functools.cache
def _product_digest() -> str:
    """So that a change to Yesterlog is measured, and not answered from old results."""
    folders = (_ROOT / name for name in ("api", "events", "processors", "projections"))
    paths = sorted(path for folder in folders for path in folder.rglob("*.*"))
    return digest([path.read_bytes() for path in paths if path.suffix in (".py", ".json", ".js")])
