from playwright.sync_api import expect

from app.console.report_page import render
from app.training.train import train
from app.training_options import TrainingOptions
from tests.console import shop
from tests.console.tabs import MARKUP


def test_the_report_is_one_file_that_draws_every_section_and_keeps_markup_as_text(tab, tmp_path):
    data, page = tmp_path / "orders.csv", tmp_path / "report.html"
    data.write_bytes(shop.history())
    trained = train([data], TrainingOptions(model="fraud", target="fraud", mode="linear"))
    report = trained.model.provenance.report | {"title": f"</title><!--{MARKUP}"}
    page.write_text(render(report), encoding="utf-8")

    tab.page.goto(page.as_uri())
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(report["title"])
    expect(tab.page.get_by_role("heading", level=2)).to_have_text(
        [part["title"] for part in report["sections"]]
    )
    tab.sees(shop.COLUMN)
    plots = [block for part in report["sections"] for block in part["blocks"] if block["type"] == "plot"]
    assert plots
    for plot in plots:
        drawn = {
            name: [point["y"] for point in points] for name, points in tab.plotted(plot["title"]).items()
        }
        assert drawn == {series["name"]: list(series["y"]) for series in plot["series"]}
    tab.is_sound()
    assert tab.requested == [page.as_uri()]
