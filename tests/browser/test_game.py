"""Every kind of block and every option, by touch and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import assert_accessible
from tests.helpers import make_study, sql

SCORED = "UPDATE stimuli SET detector_chances = '{\"erased\": 0.8}'"
QUESTIONS = [
    {"name": "eye", "type": "choice", "text": "Do you wear glasses?", "options": ["Yes", "No"]},
    {
        "name": "trust",
        "type": "scale",
        "text": "Trust?",
        "high": 7,
        "low_label": "None",
        "high_label": "Full",
    },
    {"name": "age", "type": "number", "text": "Age", "low": 18},
    {"name": "notes", "type": "text", "text": "Notes", "required": False},
]


def trials(**options):
    return {"name": "trials", "type": "trials", "task": "single", "count": 2} | options


def reached(page, phase):
    page.wait_for_selector(f"[data-phase={phase}]")


@pytest.fixture
def join(page_at, empty_site):
    def agree(screen="desktop"):
        page = page_at(empty_site, screen)
        page.goto("/s/test")
        page.get_by_role("button", name="I agree").click()
        return page

    return agree


@pytest.mark.parametrize(("screen", "task"), [("phone", "single"), ("desktop", "pair")])
def test_a_page_questions_and_every_option(join, screen, task):
    options = {"advice": True, "locate": True, "confidence": 5, "why": True, "feedback": "rich"}
    options |= {"count": 1, "task": task} | ({"fake_share": 1} if task == "single" else {})
    page_block = {"name": "read", "type": "page", "text": "# Hello", "least_seconds": 1}
    form = {"name": "form", "type": "questions", "questions": QUESTIONS}
    make_study(opened=False, blocks=[page_block, form, trials(**options)])
    sql(SCORED)
    sql("UPDATE studies SET state = 'open'")
    page, by_touch = join(screen), screen == "phone"
    page.get_by_role("button", name="Continue", exact=True).click()
    page.get_by_label("Yes").check()
    page.get_by_label("6").check()
    page.get_by_label("Age").fill("40")
    assert_accessible(page)
    page.get_by_role("button", name="Continue").click()

    def press(name, key):
        page.get_by_role(
            "button", name=name, exact=True
        ).tap() if by_touch else page.keyboard.press(key)

    reached(page, "guessing")
    press("Untouched", "ArrowLeft")
    expect(page.get_by_text("Our detector says")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Our detector says")).to_be_visible()
    assert_accessible(page)
    press("Edited", "ArrowRight")
    reached(page, "locating")
    if by_touch:
        box = page.locator(".pad").bounding_box()
        page.locator(".pad").tap(position={"x": 0.2 * box["width"], "y": 0.3 * box["height"]})
    else:
        for key in ["ArrowLeft"] * 12 + ["ArrowUp"] * 8:
            page.keyboard.press(key)
    assert_accessible(page)
    press("It is here", "Enter")
    reached(page, "confidence")
    assert_accessible(page)
    press("4", "4")
    page.get_by_role("textbox").fill("影がない")
    press("Continue", "Enter")
    reached(page, "revealed")
    assert_accessible(page)
    press("Next", "Enter")
    expect(page.get_by_role("heading", name="of 1 right")).to_be_visible()

    ((choice, details),) = sql("SELECT choice, details FROM answers")
    assert (details["first_choice"], choice) == (
        ("real", "fake") if by_touch else ("left", "right")
    )
    assert (details["click_x"], details["click_y"]) == pytest.approx((0.2, 0.3), abs=0.01)
    assert (details["confidence"], details["reason"]) == (4, "影がない")


def test_a_timed_look_is_measured_and_not_given_again(join):
    make_study(blocks=[trials(exposure_ms=300)])
    page = join()
    for number in (1, 2):
        expect(page.locator("#count")).to_have_text(f"Picture {number} of 2")
        reached(page, "guessing")
        expect(page.locator(".frame img")).to_have_count(0)
        if number == 2:
            page.reload()
            expect(page.get_by_text("shown already")).to_be_visible()
            expect(page.locator(".frame img")).to_have_count(0)
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", name="of 2 right")).to_be_visible()
    assert [
        290 <= row.details["shown_ms"] < 3000 for row in sql("SELECT details FROM answers")
    ] == [True] * 2


def test_a_quick_second_press_answers_nothing(join):
    make_study(feedback="none")
    page = join()
    reached(page, "guessing")
    # Presses 40 ms apart, for as long as a slow double tap takes.
    page.evaluate(
        """async () => {
            const press = {key: "a", bubbles: true};
            for (const began = performance.now(); performance.now() - began < 300;) {
                document.body.dispatchEvent(new KeyboardEvent("keydown", press));
                await new Promise((resolve) => setTimeout(resolve, 40));
            }
        }"""
    )
    reached(page, "guessing")
    expect(page.locator("#count")).to_have_text("Pair 2")
    assert sql("SELECT count(*) FROM answers") == [(1,)]


def test_on_a_small_phone_the_pictures_are_large_and_stay_put(join):
    make_study(feedback="rich")
    page = join("phone")
    page.set_viewport_size({"width": 375, "height": 553})
    reached(page, "guessing")
    before = [frame.bounding_box() for frame in page.locator(".frame").all()]
    assert_accessible(page)
    page.get_by_role("button", name="Photo B").tap()
    page.get_by_role("button", name="Show the erasure").tap()
    expect(page.get_by_role("button", name="Show the original")).to_be_visible()
    expect(page.get_by_role("button", name="Next")).to_be_in_viewport(ratio=1)
    assert_accessible(page)
    assert [frame.bounding_box() for frame in page.locator(".frame").all()] == before
    assert min(box["width"] for box in before) >= 300
