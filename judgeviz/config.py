"""The operator's settings. Servers and keys come from here, never from a browser or a spec."""

import os
import re
import tomllib
from collections.abc import Mapping
from enum import auto
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from judgeviz.codes import PlainEnum
from judgeviz.errors import InputError
from judgeviz.validation import explain

CONFIG_VARIABLE = "JUDGEVIZ_CONFIG"
CONCURRENCY = 8
_WHERE_THE_KEY_GOES = ("url", "key_variable")


def _folded(text: str) -> str:
    """Only A to Z: Unicode would also turn the Kelvin sign into a listed k."""
    return text.encode(errors="replace").lower().decode()


def _address(text: str) -> str:
    if not re.fullmatch(r"[^@\s*,]+@[^@\s*,]+", text.strip()):
        raise ValueError("write one whole address, as in name@example.org")
    return _folded(text.strip())


def _domain(text: str) -> str:
    if not re.fullmatch(r"@?[^@\s*,./][^@\s*,/]*", text.strip()):
        raise ValueError("write one whole domain, as in example.org")
    return _folded(text.strip().removeprefix("@"))


def _address_or_domain(text: str) -> str:
    return _address(text) if "@" in text.strip()[1:] else _domain(text)


class Price(BaseModel):
    """For a million tokens. `cached_input` is for those that the server had read before."""

    model_config = ConfigDict(extra="forbid")

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(None, ge=0)


class Server(BaseModel):
    """An OpenAI-compatible server. `key_variable` names the variable that holds its key, and
    `most_tokens` is the most room that an answer is ever given."""

    model_config = ConfigDict(extra="forbid")

    url: str
    key_variable: str | None = None
    models: list[str] = Field(default_factory=list)
    concurrency: int = Field(CONCURRENCY, ge=1, le=512)
    timeout: float = Field(120, gt=0)
    retries: int = Field(5, ge=0)
    extra: dict[str, Any] = Field(default_factory=dict)
    prices: dict[str, Price] = Field(default_factory=dict)
    most_tokens: int = Field(16_384, ge=1)
    # What the server does to a temperature without saying so.
    highest_temperature: float | None = Field(None, ge=0)
    thinking_ignores_temperature: bool = False

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            return str(TypeAdapter(AnyHttpUrl).validate_python(url))
        except ValidationError:
            raise ValueError("write it as in http://localhost:8000/v1") from None


class ListedFunction(BaseModel):
    """A Python function that the Rerun page offers as a judge. `code` is "file.py:function",
    relative to the config file, or "module:function"."""

    model_config = ConfigDict(extra="forbid")

    code: str
    scale: str | None = None
    concurrency: int = Field(CONCURRENCY, ge=1, le=512)

    @model_validator(mode="before")
    @classmethod
    def _by_its_code(cls, listed: object) -> object:
        return {"code": listed} if isinstance(listed, str) else listed


@cache
def providers() -> dict[str, dict[str, Any]]:
    return read_toml(Path(__file__).with_name("providers.toml"))


def _preset_for(name: str, table: dict[str, Any]) -> dict[str, Any]:
    """A provider's key goes only to its own address. A table with a url takes over no more than
    how the provider of that name or address behaves."""
    if "url" not in table:
        return providers().get(name, {})
    at_the_url = (p for p in providers().values() if str(table["url"]).startswith(p["url"]))
    preset = next(at_the_url, providers().get(name, {}))
    return {key: value for key, value in preset.items() if key not in _WHERE_THE_KEY_GOES}


class Role(PlainEnum):
    """A rater has only the page for rating. A viewer also reads everything, and changes nothing."""

    RATER = auto()
    VIEWER = auto()
    EDITOR = auto()


class Access(BaseModel):
    """Who may sign in. `emails` and `domains` list the editors, and `viewers` and `raters` take
    either. With `unverified`, a provider need not say that it verified an address."""

    model_config = ConfigDict(extra="forbid")

    emails: list[Annotated[str, AfterValidator(_address)]] = Field(default_factory=list)
    domains: list[Annotated[str, AfterValidator(_domain)]] = Field(default_factory=list)
    viewers: list[Annotated[str, AfterValidator(_address_or_domain)]] = Field(default_factory=list)
    raters: list[Annotated[str, AfterValidator(_address_or_domain)]] = Field(default_factory=list)
    unverified: bool = False

    def role_of(self, claims: Mapping[str, Any]) -> Role | None:
        """An address counts before its domain. On two lists, it has the fewer rights."""
        email, verified = claims.get("email"), claims.get("email_verified")
        if not (verified in (True, "true") or (verified is None and self.unverified)):
            return None
        if not isinstance(email, str) or email.count("@") != 1:
            return None
        editors = [*self.emails, *self.domains]
        lists = {Role.RATER: self.raters, Role.VIEWER: self.viewers, Role.EDITOR: editors}
        names = _folded(email), _folded(email).partition("@")[2]
        return next((role for name in names for role in lists if name in lists[role]), None)


class Config(BaseModel):
    """`budget` bounds the calls of one rerun from the browser. `models` lists the local models
    that a team may run."""

    model_config = ConfigDict(extra="forbid")

    access: Access = Field(default_factory=Access)
    budget: int = Field(50_000, ge=0)
    models: list[str] = Field(default_factory=list)
    servers: dict[str, Server] = Field(default_factory=dict)
    functions: dict[str, ListedFunction] = Field(default_factory=dict)

    @field_validator("servers", mode="before")
    @classmethod
    def _on_presets(cls, servers: Any) -> Any:
        if not isinstance(servers, dict):
            return servers
        return {
            name: _preset_for(name, table) | table if isinstance(table, dict) else table
            for name, table in servers.items()
        }

    def server(self, name: str) -> Server:
        if name not in self.servers and name not in providers():
            raise InputError(
                f'There is no server "{name}". Name one of {", ".join(providers())}, or add '
                f"[servers.{name}] with its url to the config file, {config_path()}."
            )
        return self.servers.get(name) or Server(**providers()[name])

    def servers_on_offer(self, team: bool) -> dict[str, Server]:
        """A team spends no key that the operator has not listed."""
        keyed = (
            name for name, preset in providers().items() if os.environ.get(preset["key_variable"])
        )
        return self.servers | {name: self.server(name) for name in keyed if not team}


def config_path() -> Path:
    default = platformdirs.user_config_path("judgeviz") / "config.toml"
    return Path(os.environ.get(CONFIG_VARIABLE) or default)


def load_config() -> Config:
    path = config_path()
    try:
        return Config.model_validate(read_toml(path) if path.exists() else {})
    except ValidationError as why:
        raise InputError(f"{path.name}: {explain(why)}.") from why


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as why:
        raise InputError(f"{path} cannot be read: {why.strerror}.") from why
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as why:
        raise InputError(f"{path.name} is not valid TOML in UTF-8: {why}.") from why
