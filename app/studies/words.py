"""Every word that participants see outside a protocol's own texts. A protocol can replace each."""

import re
from collections.abc import Collection, Mapping

from markupsafe import Markup, escape

from app.studies.fields import Mistake, did_you_mean

STOCK = {
    "title": "Detect Fakes",
    "skip_to_content": "Skip to the content",
    "length_of_pairs": "You will see {count} pairs of pictures.",
    "length_of_pictures": "You will judge {count} pictures.",
    "length_varies": "You will judge between {fewest} and {most} pictures or pairs.",
    "length_open": "Play for as long as you like. You can finish after {count} answers.",
    "agree": "I agree, start",
    "decline": "No, thanks",
    "declined": "You have not joined this study, and nothing about you was recorded.",
    "return_submission": "Please go back to Prolific and return your submission.",
    "not_open": "This study is not open yet.",
    "ended": "This study has ended.",
    "full": "This study has all the participants that it needs for now.",
    "paused": "This study has no pictures for you right now. Please come back later.",
    "unfilled_id": "Your link has “{text}” where your participant ID should be, so we cannot tell "
    "who you are. Open the study again from the site that invited you, or tell the researcher.",
    "not_invited": "This study is for people who completed an earlier one. Please use the same "
    "link, ID or browser as then.",
    "continue": "Continue",
    "continue_in": "Continue in {seconds} s",
    "keep_reading": "Please take a little more time to read this page.",
    "moved_on": "That page was out of date, so nothing was saved. This is where you are now.",
    "read_again": "One of your answers was not right. Please read this again.",
    "questions": "A few questions",
    "optional": "(optional)",
    "answer_needed": "Please answer this question.",
    "number_needed": "Please give a number from {low} to {high}.",
    "screened_out": "Going by your answers, this study ends here for you.",
    "needs_script": "This study needs JavaScript, to time your answers.",
    "pair_question": "Which picture is fake?",
    "single_question": "Is this picture real or fake?",
    "pair_number": "Pair {number}",
    "pair_number_of": "Pair {number} of {total}",
    "picture_number": "Picture {number}",
    "picture_number_of": "Picture {number} of {total}",
    "left": "Photo A",
    "right": "Photo B",
    "picture": "The picture to judge",
    "real": "Real",
    "fake": "Fake",
    "press_z": "Press Z to zoom.",
    "touch_hint": "Pinch or tap a picture to zoom.",
    "keyboard_hint": "Click a picture to zoom. The ← and → keys choose.",
    "loading": "Loading the pictures…",
    "offline": "Connection lost. We will go on as soon as it is back.",
    "broken": "Something went wrong. Please reload.",
    "attention": "Attention check: choose “{answer}”",
    "attention_passed": "Thank you for paying attention.",
    "attention_failed": "That was an attention check.",
    "correct": "Right!",
    "wrong": "Not this time.",
    "was_real": "This picture is real.",
    "was_fake": "This picture is fake.",
    "was_control": "Neither picture was fake this time.",
    "was_erased": "Erased: {object}.",
    "was_made_by": "Made with {source}.",
    "your_guess": "your guess",
    "original": "Original",
    "show_original": "Show the original",
    "show_erasure": "Show the erasure",
    "next": "Next",
    "get_ready": "Get ready…",
    "already_shown": "This has been shown already. Please answer from memory.",
    "advice": "Our detector says “{answer}” ({percent}% sure). What is your final answer?",
    "where": "Tap where the edit is, or move the mark with the arrow keys.",
    "where_done": "It is here",
    "confidence": "How sure are you?",
    "confidence_low": "Guessing",
    "confidence_high": "Certain",
    "why": "Why? A few words will do.",
    "see_curve": "See my curve",
    "stop": "Stop here",
    "answered": "Answers so far: {count}",
    "minimum": "You can finish once you have given {count} answers.",
    "keep_playing": "Keep playing",
    "finish": "Finish for good",
    "finish_warning": "You cannot come back to these pictures afterwards.",
    "finish_yes": "Yes, finish",
    "thanks": "Thank you",
    "score": "You got {right} of {count} right",
    "unscored": "You gave {answers} answers. Control pairs and attention checks are not scored.",
    "curve": "The share of answers right so far. Hollow dots are misses, and guessing gets 50%.",
    "you": "You",
    "others": "Others",
    "closed_early": "This study closed before you finished, so it has no completion code for you. "
    "If you were to be paid, please contact the researcher.",
    "code": "Your answers are saved. Your completion code is {code}",
    "return_to_prolific": "Return to Prolific",
    "try_eraser": "Try the eraser yourself",
    "participant_number": "You are participant {number}.",
    "withdraw": "Delete my answers",
    "withdraw_question": "Delete your answers?",
    "withdraw_warning": "Your answers and your ID are deleted, and you cannot take part again. The "
    "study only counts that someone withdrew. This cannot be undone.",
    "keep_answers": "Keep them",
    "withdraw_elsewhere": "Use a browser in which you answered, or ask the researcher to delete "
    "the answers of participant {number}.",
    "withdrawn": "Your answers are deleted, and you have left this study.",
    "credits": "Photo credits",
    "credits_note": "The photos are cropped, and some are edited. Visitors' own photos are shown "
    "without a name.",
    "privacy": "Privacy",
}
# Where all of a block's fakes are of one kind, the stock words say which.
FOR_FAKES = {
    "erased": {
        "pair_question": "Which image has something removed?",
        "single_question": "Was something removed from this photo?",
        "real": "Untouched",
        "fake": "Edited",
        "was_real": "Nothing was removed.",
        "was_fake": "This photo was edited.",
        "was_control": "Nothing was removed from either photo this time.",
    },
    "generated": {
        "pair_question": "Which picture was made by AI?",
        "single_question": "Is this picture real, or made by AI?",
        "fake": "Made by AI",
        "was_fake": "This picture was made by AI.",
    },
}
# By the first word of each.
HEADINGS = {
    "title": "Arriving and consenting",
    "continue": "Pages and questions",
    "needs_script": "Judging pictures",
    "correct": "Feedback",
    "get_ready": "Timing, advice, pointing and confidence",
    "see_curve": "Finishing",
    "participant_number": "Withdrawing, and the footer",
}
_GAP = re.compile(r"{(\w+)}")


def check_replacement(name: str, text: str) -> None:
    if name not in STOCK:
        raise Mistake(f"participants see no word named “{name}”.{did_you_mean(name, STOCK)}", name)
    ours, theirs = set(_GAP.findall(STOCK[name])), set(_GAP.findall(text))
    if strange := theirs - ours:
        raise Mistake(f"“{name}” has nothing to put in place of {{{strange.pop()}}}", name)
    if "code" in ours - theirs:
        raise Mistake(f"“{name}” must have {{code}} in it", name)


class Words:
    """`say("score", right=7, count=10)`."""

    def __init__(self, replaced: Mapping[str, str], fake_kinds: Collection[str] = ()) -> None:
        only = FOR_FAKES[next(iter(fake_kinds))] if len(fake_kinds) == 1 else {}
        self.all = {**STOCK, **only, **replaced}

    def __call__(self, name: str, /, **values: object) -> str:
        return _GAP.sub(lambda gap: str(values[gap[1]]), self.all[name])

    def around(self, name: str, /, **html: Markup) -> Markup:
        return Markup(_GAP.sub(lambda gap: html[gap[1]], escape(self.all[name])))
