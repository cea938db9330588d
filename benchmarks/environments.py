"""Each peer runs from a virtual environment of its own, built from its pinned requirements."""

import subprocess
import sys
from pathlib import Path

_HERE = Path(__file__).parent
# MLServer installs on no later Python.
_PYTHONS = {"mlserver": ">=3.11,<3.13"}


def python_of(name: str) -> Path:
    """The Python of `requirements/NAME.txt`. The environment is built on first use."""
    requirements = _HERE / "requirements" / f"{name}.txt"
    folder = _HERE / ".environments" / name
    python, built_from = folder / "bin" / "python", folder / "requirements.txt"
    if not built_from.exists() or built_from.read_text() != requirements.read_text():
        _uv("venv", "--clear", "--python", _PYTHONS.get(name, sys.executable), folder)
        _uv("pip", "install", "--compile-bytecode", "--python", python, "-r", requirements)
        built_from.write_text(requirements.read_text())
    return python


def _uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)
