"""Erase, guess, and read the learning curve, as one person would."""

from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.browser.server import wait_until
from tests.helpers import COFFEE, bundled, pixels_of


def guess(page, number):
    expect(page.locator("#count")).to_contain_text(f"Pair {number}")
    page.get_by_role("button", name="Photo A", exact=True).click()


def join_the_demo(page):
    page.goto("/s/demo")
    page.get_by_role("button", name="I agree").click()
    page.wait_for_selector("[data-phase=guessing]")


def guesses_on_record(page):
    def shows_current_results():
        page.goto("/research/studies/demo/results")
        return page.locator("#guesses").count() and not page.locator("#outdated").count()

    wait_until(shows_current_results)
    return int(page.locator("#guesses").inner_text())


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_erase_guess_and_find_the_guesses_in_the_results(new_page, screen):
    researcher = new_page(screen, signed_in=True)
    before = guesses_on_record(researcher)
    page = new_page(screen)
    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="Erase with AI").click()
    assert_accessible(page)
    page.get_by_label("What should vanish?").select_option("spoon")
    page.set_input_files("[name=photo]", COFFEE)
    expect(page.get_by_text("1 object erased")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    changed = (pixels_of(download.value.path().read_bytes()) != bundled("coffee")).any(2)
    assert changed[270:300, 345:375].mean() > 0.9 and not changed[:, :120].any()

    page.goto("/")
    page.get_by_role("link", name="Detect Fakes").click()
    assert_accessible(page)
    page.get_by_role("button", name="I agree").click()
    for number in range(1, 11):
        guess(page, number)
        expect(page.locator(".option.target .outline")).to_be_attached()
        if number == 1:
            assert_accessible(page)
        page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="Stop here").click()
    expect(page.get_by_role("heading", name="of 10")).to_be_visible()
    assert_accessible(page)

    assert guesses_on_record(researcher) == before + 10
    expect(researcher.locator("#by_position tbody tr")).to_have_count(10)
    assert_accessible(researcher)


def test_play_by_keyboard_through_a_reload_and_a_dropped_network(new_page):
    page = new_page()
    join_the_demo(page)
    shown = page.locator(".frame img").first.get_attribute("src")
    page.reload()
    page.wait_for_selector("[data-phase=guessing]")
    assert page.locator(".frame img").first.get_attribute("src") == shown
    page.locator(".frame").first.press("z")
    expect(page.locator(".frame.zoomed")).to_have_count(1)
    page.context.set_offline(True)
    with page.expect_request("**/answers") as sent:
        page.keyboard.press("b")
    assert sent.value.post_data_json["zoomed"] and sent.value.post_data_json["choice"] == "right"
    expect(page.get_by_text("Connection lost")).to_be_visible()
    page.context.set_offline(False)
    page.wait_for_selector("[data-phase=revealed]")
    page.context.set_offline(True)  # the next pair is already here
    page.keyboard.press("Enter")
    page.wait_for_selector("[data-phase=guessing]")
    expect(page.locator("#count")).to_have_text("Pair 2")


def test_pinching_zooms_and_does_not_answer(new_page):
    page = new_page("phone")
    join_the_demo(page)
    box, touch = page.locator(".frame").first.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, apart in (("touchStart", 15), ("touchMove", 30), ("touchMove", 60)):
        points = [{"x": x - apart, "y": y, "id": 0}, {"x": x + apart, "y": y, "id": 1}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".frame.zoomed")).to_have_count(1)
    expect(page.locator("#game")).to_have_attribute("data-phase", "guessing")


def test_a_second_tab_catches_up(new_page):
    first = new_page()
    join_the_demo(first)
    second = first.context.new_page()
    second.goto(first.url)
    second.wait_for_selector("[data-phase=guessing]")
    for page in (first, second):
        page.bring_to_front()
        guess(page, 1)
        page.get_by_role("button", name="Next").click()
    second.goto("/s/demo/results")
    expect(second.get_by_role("heading", name="of 1")).to_be_visible()


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_data_outlasts_kill_9_and_ctrl_c_stops_everything(new_page, site):
    page, researcher = new_page(), new_page(signed_in=True)
    join_the_demo(page)
    before, children = guesses_on_record(researcher), psutil.Process(site.process.pid).children()
    site.process.kill()
    site.process.wait()
    wait_until(lambda: all(map(has_gone, children)))
    guess(page, 1)
    site.restart()
    expect(page.get_by_role("button", name="Next")).to_be_visible()

    for server in site.helpers():  # the site must bring its own servers back
        with suppress(psutil.NoSuchProcess):  # PostgreSQL's children end with their parent
            if server.name() in ("postgres", "valkey-server"):
                server.kill()
    wait_until(lambda: all(researcher.request.get("/readyz").json().values()))

    helpers = site.helpers()
    assert {"postgres", "valkey-server"} <= {process.name() for process in helpers}
    assert site.interrupt() == 0
    wait_until(lambda: all(map(has_gone, helpers)))
    assert "Traceback" not in site.log.read_text() and "/welcome/" not in site.log.read_text()
    site.restart()
    assert guesses_on_record(researcher) == before + 1


def test_the_dividing_line_at_its_end_does_not_widen_a_phone_page(new_page):
    page = new_page("phone")
    page.goto("/")
    page.get_by_role("slider").press("End")
    assert_accessible(page)
