from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.helpers import COFFEE


def test_a_spirit_is_summoned_after_an_erasure_and_an_admin_finds_the_erasure(new_page, tmp_path):
    page = new_page("phone")
    page.goto("/erase")
    page.get_by_role("button", name="Erase the person").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(tmp_path / "erased.png")
    page.get_by_role("button", name="Summon a spirit").click()
    expect(page.get_by_alt_text("Conjured photo")).to_be_visible()
    expect(page.locator(".triptych img")).to_have_count(3)
    assert_accessible(page)

    admin = new_page("phone", signed_in=True)
    admin.get_by_role("link", name="Forensics").click()
    admin.get_by_label("One picture").set_input_files([tmp_path / "erased.png", COFFEE])
    admin.get_by_role("button", name="Score").click()
    expect(admin.get_by_text("Generated ", exact=False).filter(has_text="edited")).to_have_count(2)
    admin.get_by_role("link", name="erased.png").click()
    expect(admin.get_by_role("heading", name="Likely edited")).to_be_visible()
    expect(admin.get_by_text("The likely erasure is outlined.")).to_be_visible()
    assert_accessible(admin)
    for path in ("/admin/forensics", "/admin/forensics/detectors", "/research/lab", "/spirits"):
        admin.goto(path)
        assert_accessible(admin)
