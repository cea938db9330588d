from playwright.sync_api import expect

from tests.console import shop
from tests.console.tabs import MARKUP


def choose_file(tab, content):
    tab.page.get_by_label("Drop a file").set_input_files(
        {"name": "orders.csv", "mimeType": "text/csv", "buffer": content}
    )


def test_from_a_file_to_a_model_that_can_be_tried(tab, client):
    tab.sign_in(client.as_role("ops"), "train")
    choose_file(tab, shop.history())
    expect(tab.cells(shop.COLUMN).nth(1)).to_have_text("Number")
    expect(tab.cells("country").nth(4)).to_contain_text(MARKUP)
    tab.is_sound()
    tab.field("Use of noise").select_option("Ignore")
    tab.field("Target").select_option("fraud")
    tab.field("Mode").select_option("linear")
    tab.field("Activate").select_option("Always")
    tab.press("Start training")
    expect(tab.page.get_by_role("progressbar", name="Training")).to_be_visible()
    tab.sees("Version 2 was activated")
    expect(tab.figure("AUC")).to_contain_text("0.")
    tab.is_sound()
    assert {feature["name"] for feature in client.get("/models/fraud").json()["features"]} == {
        shop.COLUMN,
        "country",
    }

    tab.follow("Try")
    tab.field(shop.COLUMN).fill("99")
    tab.field("country").select_option(MARKUP)
    tab.sees(f"because country is {MARKUP}")
    tab.is_sound()


def test_a_training_that_fails_says_why(tab, client):
    tab.sign_in(client, "train")
    choose_file(tab, b"amount,fraud\n10,0\n20,0\n30,0\n")
    tab.field("Target").select_option("fraud")
    tab.press("Start training")
    tab.sees("The active model is untouched")
    (job,) = client.get("/train").json()
    expect(tab.page.get_by_role("alert")).to_have_text(job["error"])


def test_training_can_start_from_the_record(tab, client):
    tab.sign_in(client, "train")
    tab.press("Train delivery")
    tab.confirm("Train")
    expect(tab.page.get_by_role("alert")).to_contain_text("record")
    assert [job["model"] for job in client.get("/train").json()] == ["delivery"]
