"""The operator's settings. Servers and keys come from here, never from a browser or a spec."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import (
    AnyHttpUrl,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
)

from judgeviz.errors import InputError, explain

CONFIG_VARIABLE = "JUDGEVIZ_CONFIG"


class Server(BaseModel):
    """An OpenAI-compatible server. `key_variable` names the variable that holds its key."""

    model_config = ConfigDict(extra="forbid")

    url: str
    key_variable: str | None = None
    models: list[str] = Field(default_factory=list)
    concurrency: int = Field(8, ge=1, le=512)
    timeout: float = Field(120, gt=0)
    retries: int = Field(5, ge=0)
    extra: dict[str, Any] = Field(default_factory=dict)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            return str(TypeAdapter(AnyHttpUrl).validate_python(url))
        except ValidationError:
            raise ValueError("write it as in http://localhost:8000/v1") from None


class Config(BaseModel):
    """`budget` bounds the calls of one rerun from the browser. `models` lists the local models
    that a team may run."""

    model_config = ConfigDict(extra="forbid")

    budget: int = Field(50_000, ge=0)
    models: list[str] = Field(default_factory=list)
    servers: dict[str, Server] = Field(default_factory=dict)

    def server(self, name: str) -> Server:
        if name not in self.servers:
            raise InputError(
                f'There is no server "{name}". Add [servers.{name}] with its url to the config '
                f"file, {config_path()}."
            )
        return self.servers[name]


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
