"""The service's settings. Each is a PLAINSCORE_* variable and a flag of `plainscore serve`."""

from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "shipped_models"
SHIPPED_MODELS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "models"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLAINSCORE_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    workers: int = Field(1, ge=1, description="How many processes answer requests.")
    data_dir: Path = Field(Path("plainscore-data"), description="The folder for the database and uploads.")
    models_dir: Path = Field(SHIPPED_MODELS, description="A folder of fraud, delivery and support.joblib.")
    database_url: SecretStr | None = Field(None, description="A postgresql:// URL, in place of SQLite.")
    admin_key: SecretStr | None = Field(None, description="The first key. Without it, one is made.")
    time_zone: ZoneInfo = Field(ZoneInfo("UTC"), description="The shop's time zone, as an IANA name.")
    chargeback_days: float = Field(90, ge=0, description="After this, an order's fraud label is final.")
    retention_days: float | None = Field(None, ge=1, description="Delete decisions older than this.")
    upload_megabytes: int = Field(1024, ge=1, description="The largest file that can be uploaded.")
    job_seconds: float = Field(3600, gt=0, description="The time that one training job may take.")
    job_megabytes: int = Field(4096, ge=1, description="The memory that one training job may take.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="What is logged.")

    def environment(self) -> dict[str, str]:
        """The variables that give a child process these same settings."""
        return {
            f"PLAINSCORE_{name.upper()}": value.get_secret_value()
            if isinstance(value, SecretStr)
            else str(value)
            for name, value in self
            if value is not None
        }
