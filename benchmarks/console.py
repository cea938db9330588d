"""Times each page of the console in Chromium, over a large record of synthetic orders on SQLite.

python -m benchmarks.console [--records 1000000] [--data-dir DIR]
"""

import argparse
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from app.settings import Settings
from app.storage.database import DATABASE_FILE
from app.synthetic.history import fill
from benchmarks.load import KEY, plainscore

_VIEWS = ("overview", "try", "decisions", "decisions/review", "models", "train", "policy", "delivery")
_ROUNDS = 5
# The shop's history runs for six weeks, and each order makes a decision and a promise.
_RECORDS_PER_DAILY_ORDER = 42 * 2
_CHARGEBACK_DAYS = 14
_LOADED = (
    "() => document.querySelector('.shell h1') && !document.querySelector('[aria-busy]') && performance.now()"
)


def seconds_to_open(page: Page, address: str) -> float:
    """From asking for the page, scripts and all, until its last part is drawn."""
    page.goto("about:blank")
    page.goto(address)
    milliseconds = page.wait_for_function(_LOADED).json_value()
    if failures := page.get_by_role("alert").all_inner_texts():
        raise SystemExit(f"{address} failed: {failures}")
    return float(milliseconds) / 1000


def time_pages(url: str) -> list[list[float]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}/console#/train")
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        page.wait_for_function(_LOADED)
        return [[seconds_to_open(page, f"{url}/console#/{view}") for _ in range(_ROUNDS)] for view in _VIEWS]


def time_after_a_start(folder: Path, in_memory: bool) -> list[list[float]]:
    """With the database wholly in the system's cache of files, or wholly out of it."""
    with (folder / DATABASE_FILE).open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while in_memory and file.read(2**24):
            pass
    with plainscore(folder, PLAINSCORE_CHARGEBACK_DAYS=str(_CHARGEBACK_DAYS)) as server:
        return time_pages(server.url)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--data-dir", type=Path, help="Keep the record here, and use it again if it exists.")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.data_dir or Path(scratch) / "data"
        if not folder.exists():
            settings = Settings(
                data_dir=folder, database_url=None, admin_key=KEY, chargeback_days=_CHARGEBACK_DAYS
            )
            fill(settings, orders_a_day=-(-asked.records // _RECORDS_PER_DAILY_ORDER))
        on_disk, cached = (time_after_a_start(folder, in_memory) for in_memory in (False, True))
    print("| Page | First time, s | Median, s | First time from the disk, s |\n| --- | --- | --- | --- |")
    for view, times, slower in zip(_VIEWS, cached, on_disk, strict=True):
        print(f"| {view} | {times[0]:.2f} | {statistics.median(times):.2f} | {slower[0]:.2f} |")


if __name__ == "__main__":
    main()
