"""Every setting, read from DEEPANGEL_* variables. See docs/settings.md."""

from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import HttpUrl, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.ground.errors import UserError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DEEPANGEL_", env_ignore_empty=True)

    data_dir: Path = Path("deepangel-data")
    database_url: str | None = None
    redis_url: str | None = None
    media_url: str | None = None
    public_url: HttpUrl | None = None
    log_format: Literal["text", "json"] = "text"

    public_models: bool | None = None
    segmenter: str | None = None
    inpainter: str | None = None
    conjurer: Path | None = None
    detector_dir: Path | None = None
    model_dir: Path | None = None
    job_seconds: PositiveInt = 300

    uploads_per_visitor_hour: PositiveInt = 30
    uploads_per_address_hour: PositiveInt = 300
    queue_limit: PositiveInt = 100

    instagram_token: SecretStr | None = None
    instagram_account_id: str | None = None
    bluesky: bool = False

    coco_dir: Path | None = None
    coco_url: str = "http://images.cocodataset.org"


@cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:  # its own message would quote the value, perhaps a password
        problem = error.errors()[0]
        raise UserError(f"DEEPANGEL_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
