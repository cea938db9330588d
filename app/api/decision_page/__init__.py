"""A stored answer as one printable page, with no script and nothing to fetch."""

from base64 import b64encode
from datetime import datetime, tzinfo
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from app.api.decision_schemas import ExplainedAnswer
from app.core.phrases import figure, spoken

if TYPE_CHECKING:
    from jinja2 import Template

_FOLDER = Path(__file__).parent
_STYLE = (_FOLDER / "page.css").read_text(encoding="utf-8")
STYLE_HASH = f"'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
CONTENT_POLICY = f"default-src 'none'; style-src {STYLE_HASH}; base-uri 'none'; form-action 'none'"


def render(answer: ExplainedAnswer, shop_zone: tzinfo) -> str:
    def when(moment: datetime) -> str:
        return moment.astimezone(shop_zone).isoformat(" ", "seconds")

    return _template().render(answer.model_dump(), when=when, style=_STYLE, content_policy=CONTENT_POLICY)


@cache
def _template() -> Template:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(figure=figure, spoken=spoken, percent=lambda share: f"{100 * share:.6g}%")
    return environment.from_string((_FOLDER / "page.html").read_text(encoding="utf-8"))
