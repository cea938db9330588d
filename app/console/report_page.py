"""The training report as one HTML file, drawn by the console's own scripts and needing nothing else."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from typing import Any

from app.console import STATIC

_STYLES = ("styles/base.css", "styles/widgets.css")
# Each module comes after those it imports. They are joined into one, so their names must differ.
_MODULES = (
    "parts/dom.js",
    "parts/format.js",
    "parts/widgets.js",
    "parts/scales.js",
    "parts/plots.js",
    "parts/report.js",
)
_IMPORT = re.compile(r"^import [^;]+;$", re.MULTILINE)
_START = 'document.body.append(reportPage(JSON.parse(document.getElementById("report").textContent)));'

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{styles}</style>
<script type="application/json" id="report">{report}</script>
<script>{charts}</script>
<script type="module">{drawing}</script>
</head>
<body><noscript>This report needs JavaScript to be drawn.</noscript></body>
</html>
"""


def render(report: Mapping[str, Any]) -> str:
    styles = _joined(*_STYLES)
    charts = _joined("vendor/chart.umd.min.js")
    drawing = _IMPORT.sub("", _joined(*_MODULES)) + _START
    return _PAGE.format(
        policy=f"default-src 'none'; style-src {_hash(styles)}; script-src {_hash(charts)} {_hash(drawing)}",
        title=html.escape(report["title"]),
        styles=styles,
        # Without a "<", nothing in the data can end its script element.
        report=json.dumps(report).replace("<", r"\u003c"),
        charts=charts,
        drawing=drawing,
    )


def _joined(*names: str) -> str:
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    """Names one inline script or style in a Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
