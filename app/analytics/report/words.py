"""The results in plain language: the answer, and what a reader should know beside it."""

from collections.abc import Iterator

from statsmodels.stats.multitest import multipletests

from app.analytics.report.fit_cells import p_value
from app.analytics.report.methods import HOLM, excluded_in_words
from app.analytics.stats.analysis import Results
from app.analytics.stats.checks import PLACEBO
from app.analytics.stats.estimator import Estimate
from app.analytics.stats.headline import Comparison
from app.reports.table import decimal

_LEARNED = (
    "participants got better with practice",
    "participants got worse with practice",
    "there is no clear sign of learning",
)
# What the measure is called, and the verdict when it is above zero, below it, or unclear.
_WORDS = {
    "learning_rate": ("the learning rate", *_LEARNED),
    "learning_rate_at_fixed_bias": ("the learning rate at a fixed bias", *_LEARNED),
    "d_prime": (
        "d′",
        "participants could tell fake pictures from real ones",
        "participants took real pictures for fakes more often than the fakes themselves",
        "there is no clear sign that participants could tell fake pictures from real ones",
    ),
    "change_in_d_prime": (
        "the change in d′ from pre-test to post-test",
        "d′ rose",
        "d′ fell",
        "d′ did not clearly change",
    ),
    "change_in_accuracy": (
        "the change in accuracy from pre-test to post-test",
        "accuracy rose",
        "accuracy fell",
        "accuracy did not clearly change",
    ),
    "gain_from_advice": (
        "the gain in accuracy from the advice",
        "the advice made answers better",
        "the advice made answers worse",
        "there is no clear sign that the advice changed accuracy",
    ),
    "clicks_above_chance": (
        "the share of clicks on the edit beyond chance",
        "participants could point to the edit",
        "participants pointed to the edit less often than chance would",
        "there is no clear sign that participants could point to the edit",
    ),
}
_NAMES = {"accuracy": "accuracy"} | {measure: said[0] for measure, said in _WORDS.items()}
_IN_POINTS = ("accuracy", "change_in_accuracy", "gain_from_advice", "clicks_above_chance")


def answer(results: Results) -> list[str]:
    found = results.headline
    if not found.arms:
        return ["There are no answers yet."]
    arms = [_of_arm(results, arm, estimate) for arm, estimate in found.arms.items()]
    if found.measure.startswith("change"):
        return [*_accuracy(results), *_contrasts(found), *_transfer(results), *arms]
    return [*_accuracy(results), *arms, *_contrasts(found)]


def warnings(results: Results) -> list[str]:
    """What stands above the answer."""
    problem = results.study.failed_pool_check
    return [f"The check of this study's pictures failed. {problem}"] if problem else []


def cautions(results: Results) -> list[str]:
    return [*_shifts_in_bias(results), *_exclusions(results), *_checks(results)]


def _capital(sentence: str) -> str:
    return sentence if sentence.startswith("d′") else sentence[0].upper() + sentence[1:]


def _in_arm(results: Results, arm: str, sentence: str) -> str:
    return f"In the arm “{arm}”, {sentence}" if results.headline.contrasts else _capital(sentence)


def _amount(measure: str, estimate: Estimate) -> str:
    scale, digits, unit = (100, 1, " points") if measure in _IN_POINTS else (1, 2, "")
    digits += measure.startswith("learning")
    value, low, high = (decimal(scale * v, digits) for v in (estimate.coef, *estimate.interval))
    p = p_value(estimate.p)
    return f"{value}{unit} (95% interval: {low} to {high}; p {p if '<' in p else f'= {p}'})"


def _of_arm(results: Results, arm: str, estimate: Estimate | str) -> str:
    measure = results.headline.measure
    name, above, below, unclear = _WORDS[measure]
    if isinstance(estimate, str):
        return _in_arm(results, arm, f"{name} cannot be estimated. {estimate}")
    verdict = unclear if estimate.p >= 0.05 else above if estimate.coef > 0 else below
    parts = [_in_arm(results, arm, f"{verdict}.")]
    if seen := results.observed.get(arm):
        last = "the tenth" if seen.position == 10 else f"guess {seen.position}"
        change = 100 * (seen.tenth - seen.first)
        aside = "; the paper reports 78% to 88%" * (seen.position == 10)
        aside = aside if measure == "learning_rate" else "; a shift in bias alone can do that"
        parts.append(
            f"From the first guess to {last}, among the {seen.participants:,} who got that far, "
            f"accuracy went from {seen.first:.0%} to {seen.tenth:.0%}, a "
            f"{'rise' if change >= 0 else 'fall'} of {abs(change):.1f} points{aside}."
        )
    return " ".join([*parts, f"{_capital(name)} is {_amount(measure, estimate)}."])


def _contrasts(found: Comparison) -> list[str]:
    tested = {arm: e for arm, e in found.contrasts.items() if isinstance(e, Estimate)}
    if not tested:
        return []
    clear = multipletests([estimate.p for estimate in tested.values()], method="holm")[0]
    lines = []
    for (arm, estimate), is_clear in zip(tested.items(), clear, strict=True):
        way = "higher" if estimate.coef > 0 else "lower"
        lines.append(
            f"{_capital(_NAMES[found.measure])} is {way if is_clear else f'not clearly {way}'} "
            f"in the arm “{arm}” than in the arm “{found.baseline}”. The difference is "
            f"{_amount(found.measure, estimate)}."
        )
    return [" ".join([*lines, HOLM])] if len(lines) > 1 else lines


def _accuracy(results: Results) -> list[str]:
    if not (found := results.plain_accuracy):
        return []
    shares = [
        _in_arm(results, arm, f"{estimate.coef:.1%} of the answers were right.")
        for arm, estimate in found.arms.items()
        if isinstance(estimate, Estimate)
    ]
    return [" ".join([*shares, *_contrasts(found)])] if shares else []


def _transfer(results: Results) -> Iterator[str]:
    if results.transfer:
        sources = " and ".join(f"“{source}”" for source in results.transfer.sources)
        for line in _contrasts(results.transfer.comparison):
            yield (
                f"Only the post-test had fakes from {sources}. With those as its only fakes, "
                f"{line[0].lower()}{line[1:]}"
            )


def _shifts_in_bias(results: Results) -> Iterator[str]:
    tables = (table for name, table in results.breakdowns.items() if name in ("trend", "change"))
    for row in (row for table in tables for row in table.to_dict("records")):
        moved = row["measure"].endswith("criterion") and row["low"] * row["high"] > 0
        if moved and row["arm"] in results.headline.arms:
            way = "less" if row["estimate"] > 0 else "more"
            shift = f"participants became {way} ready to say “fake”, whatever the picture."
            yield f"{_in_arm(results, row['arm'], shift)} That is a shift in bias, not learning."


def _exclusions(results: Results) -> Iterator[str]:
    if not (found := results.without_exclusions):
        return
    counts = results.flow.sum(numeric_only=True)
    leading = dict(found.arms)
    if found.contrasts:
        leading = {f"“{arm}”": e for arm, e in (leading | found.differences().terms).items()}
    amounts = [
        _amount(found.measure, estimate) + f" for {label}" * bool(found.contrasts)
        for label, estimate in leading.items()
        if isinstance(estimate, Estimate)
    ]
    yield (
        f"These results leave out {excluded_in_words(results)} (participants: "
        f"{counts['excluded']:,}; answers: {counts['answers_excluded']:,})."
    ) + f" Without exclusions, {_NAMES[found.measure]} is {', '.join(amounts)}." * bool(amounts)


def _checks(results: Results) -> Iterator[str]:
    if (quitting := results.quitting.estimate("missed")) and quitting.p < 0.05:
        more = quitting.coef > 0
        effect = "Those who stayed may differ from those who left."
        if results.pairs:
            way = "downwards" if more else "upwards"
            effect = f"That biases Tables 1 to 3 {way}, but the learning rate above allows for it."
        yield (
            f"Participants were {100 * abs(quitting.coef):.1f} points {'more' if more else 'less'} "
            f"likely to stop after a miss. {effect}"
        )
    placebo = results.pairs and results.pairs.robustness[PLACEBO].estimate("log_position")
    if placebo and placebo.p < 0.05:
        yield (
            "Accuracy also changed on control pairs, where nothing was removed. Participants may "
            "be learning something other than erasures."
        )
