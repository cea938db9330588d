"""Each peer runs from a virtual environment of its own, built from its pinned requirements."""

import subprocess
import venv
from pathlib import Path

_HERE = Path(__file__).parent


def python_of(name: str) -> Path:
    """The Python of `requirements/NAME.txt`. The environment is built on first use."""
    requirements = _HERE / "requirements" / f"{name}.txt"
    folder = _HERE / ".environments" / name
    python, built_from = folder / "bin" / "python", folder / "requirements.txt"
    if not built_from.exists() or built_from.read_text() != requirements.read_text():
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
        built_from.write_text(requirements.read_text())
    return python
