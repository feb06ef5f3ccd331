import base64
import re

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.helpers import COFFEE, blotches, encoded, pixels_of

GIVE_FILE = """([kind, content]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.fromBase64(content)], "a.png"));
    const event = kind === "drop"
        ? new DragEvent("drop", { dataTransfer: data, bubbles: true })
        : new ClipboardEvent("paste", { clipboardData: data, bubbles: true });
    document.body.dispatchEvent(event);
}"""


def erase(page):
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_role("heading", name="Gone")).to_be_visible()


def mask_of(page):
    url = page.locator("#workbench").get_attribute("data-api")
    return pixels_of(page.request.get(f"{url}/files/mask.png").body()) > 0


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_tap_an_outline_then_paint_and_rub_out_then_undo(new_page, screen):
    page = new_page(screen)
    page.goto("/erase")
    page.set_input_files("[name=photo]", COFFEE)
    expect(page.get_by_role("checkbox", name="spoon")).to_be_visible()
    assert_accessible(page)

    def at(x, y):
        page.locator(".canvas").scroll_into_view_if_needed()
        box = page.locator(".canvas").bounding_box()
        return box["x"] + box["width"] * x / 600, box["y"] + box["height"] * y / 400

    (page.touchscreen.tap if screen == "phone" else page.mouse.click)(*at(360, 285))
    expect(page.get_by_role("checkbox", name="spoon")).to_be_checked()
    erase(page)
    spoon = mask_of(page)
    assert spoon[285, 360] and not spoon[100, 290]

    page.get_by_role("link", name="Erase more").click()
    page.get_by_label("Paint", exact=True).check()
    page.mouse.move(*at(40, 60))
    page.mouse.down()
    page.mouse.move(*at(40, 340), steps=5)
    page.mouse.up()
    page.get_by_label("Rub out").check()
    page.mouse.click(*at(40, 200))
    erase(page)
    assert mask_of(page)[[100, 200, 300], 40].tolist() == [True, False, True]
    painted = mask_of(page)
    page.get_by_role("button", name="Undo").dblclick()
    expect(page.get_by_role("button", name="Redo")).to_be_enabled()
    assert (mask_of(page) == spoon).all()
    page.get_by_role("button", name="Redo").click()
    expect(page.get_by_role("button", name="Redo")).to_be_disabled()
    assert (mask_of(page) == painted).all()


def test_undo_takes_strokes_first_and_they_outlast_a_lost_reply_and_another_tab(new_page):
    def dab(tab, x):
        tab.get_by_label("Paint", exact=True).check()
        tab.locator("canvas").click(
            position={"x": x * tab.locator("canvas").bounding_box()["width"], "y": 60}
        )

    def painted(tab):
        return tab.locator("canvas").evaluate("""canvas => [0.2, 0.5, 0.8].map(x =>
            canvas.getContext("2d")
                .getImageData(x * canvas.width, 0, 1, canvas.height).data.some(Boolean))""")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page = new_page()
    page.goto("/erase")
    page.set_input_files(
        "[name=photo]", {"name": "a.png", "mimeType": "image/png", "buffer": encoded(blotches(3))}
    )
    dab(page, 0.2)
    page.route("**/erasures?*", lose_the_reply, times=1)
    erase(page)
    page.get_by_role("link", name="Erase more").click()
    for x in (0.5, 0.8):
        dab(page, x)
    page.get_by_role("button", name="Undo").dblclick()
    assert painted(page) == [False, True, False]
    page.keyboard.press("Control+z")
    assert painted(page) == [False] * 3 and mask_of(page).any()
    page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.keyboard.press("Control+Shift+z")
    expect(page.get_by_role("link", name="Download")).to_be_visible()
    page.keyboard.press("Control+y")
    assert painted(page) == [False, True, False]

    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Undo").click()
    expect(other.get_by_role("button", name="Undo")).to_be_disabled()
    page.get_by_role("button", name="Erase", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("has changed since")
    assert painted(page) == [False, True, False]
    erase(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert pixels_of(download.value.path().read_bytes()).shape == (240, 320, 3)


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_a_dropped_or_pasted_photo_and_a_file_that_is_none(new_page, how):
    page = new_page()
    page.goto("/erase")
    page.evaluate(GIVE_FILE, [how, base64.b64encode(b"words").decode()])
    expect(page.get_by_role("alert")).to_contain_text("not a picture")
    page.evaluate(GIVE_FILE, [how, base64.b64encode(encoded(blotches(1))).decode()])
    expect(page.get_by_role("heading", name="What should vanish?")).to_be_visible()


def test_the_job_is_found_again_after_a_reload_and_a_lost_connection(new_page):
    page = new_page("phone")
    page.route("**/api/v1/photos/*", lambda route: route.abort())
    page.goto("/erase")
    page.get_by_role("button", name="Erase the person").click()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    assert_accessible(page)
    page.reload()
    page.unroute("**/api/v1/photos/*")
    expect(page.get_by_role("heading", name="Gone")).to_be_visible()


def test_the_plain_form_works_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/erase")
    page.get_by_label("What should vanish?").select_option("zebra")
    page.set_input_files("[name=photo]", COFFEE)
    page.get_by_role("button", name="Erase", exact=True).click()
    page.get_by_role("button", name="Erase every spoon").click()
    expect(page.get_by_alt_text("The photo after erasing")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Redo").click()
    page.get_by_text("Delete this photo now", exact=True).click()
    page.get_by_role("button", name="Yes, delete").dblclick()
    expect(page.get_by_text("We hold no photos")).to_be_visible()


def test_paint_share_and_moderate_by_keyboard(new_page):
    page = new_page()
    page.goto("/erase")
    page.set_input_files(
        "[name=photo]", {"name": "a.png", "mimeType": "image/png", "buffer": encoded(blotches(2))}
    )
    page.get_by_label("Paint", exact=True).press("Space")
    for _ in range(4):
        page.locator("canvas").press("Shift+ArrowRight")
    page.get_by_role("button", name="Erase", exact=True).press("Enter")
    page.get_by_role("slider", name="How much").press("End")
    assert (
        page.locator(".compare").evaluate("box => box.style.getPropertyValue('--split')") == "100%"
    )
    page.get_by_text("Offer it to the experiment").press("Enter")
    page.get_by_label("The original may be shown").press("Space")
    page.get_by_role("button", name="Offer this erasure").press("Enter")
    expect(page.get_by_text("Thank you for offering")).to_be_visible()

    admin = new_page(signed_in=True)
    admin.goto("/admin/moderation")
    admin.keyboard.press("x")
    expect(admin.get_by_role("button", name="Yes, reject and delete")).to_be_focused()
    assert_accessible(admin)
    admin.keyboard.press("2")
    expect(admin.get_by_text("Nothing is waiting")).to_be_visible()
    for path, words in (("/gallery", "Show the original"), ("/yours", re.compile(r"^Approved"))):
        page.goto(path)
        expect(page.get_by_text(words)).to_be_visible()
        assert_accessible(page)


def test_a_live_part_is_not_replaced_when_only_its_forms_keys_are_new(new_page):
    def as_if_busy(route):
        html = route.fetch().text().replace('id="photos"', 'id="photos" data-live')
        html = re.sub(r"<p>.*?<br>", "<p>", html)  # the job's progress is real news
        script = '<script type="module" src="/static/live.js"></script>'
        route.fulfill(body=html + script, content_type="text/html")

    page = new_page()
    photo = {"name": "a.png", "mimeType": "image/png", "buffer": encoded(blotches(4))}
    page.request.post("/api/v1/photos", multipart={"photo": photo})
    page.route("**/yours", as_if_busy)
    page.goto("/yours")
    form = page.locator("#photos form").element_handle()
    for _ in range(2):
        page.wait_for_event("request", lambda request: "x-part" in request.headers)
    assert form.evaluate("form => form.isConnected")
