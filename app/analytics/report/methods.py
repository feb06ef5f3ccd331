"""How the results were worked out: in words, for notes and for a paper, and as an R script."""

from app.analytics.flags import FLAG_TITLES
from app.analytics.stats.analysis import Results
from app.ground.templating import templates

_POOLED = (
    "d′ comes from the pooled rates of hits and false alarms, with half an answer added each way."
)
_PICTURE_EFFECTS = (
    "Picture effects are left out where pictures have under ten answers each and were shuffled."
)
MEASURED_AS = {
    "learning_rate": (
        "The learning rate is the least-squares slope of accuracy on log position within each arm, "
        "with participant and picture fixed effects (equation 1 of Groh et al.), without control "
        f"pairs. {_PICTURE_EFFECTS} So that quitting after a miss does not bias it, the last "
        "answer of anyone who stopped early is left out, and the others are corrected for how much "
        "likelier people were to go on after a hit at that position."
    ),
    "learning_rate_at_fixed_bias": (
        "The learning rate is the slope of d′ on log position within each arm, turned into "
        "accuracy at a fixed criterion. It comes from one probit regression for the fake pictures "
        "and one for the real, with the slope taken within participant and picture. "
        f"{_PICTURE_EFFECTS} The last answer of anyone who stopped early is left out."
    ),
    "d_prime": f"Within each arm, {_POOLED}",
    "change_in_d_prime": (
        "The change is post-test d′ less pre-test d′ within each arm, among participants with "
        f"answers in both. {_POOLED}"
    ),
    "change_in_accuracy": (
        "The change is post-test accuracy less pre-test accuracy within each arm, among "
        "participants with answers in both."
    ),
    "gain_from_advice": (
        "The gain is the share of answers that were right after the advice, less the share that "
        "were right before it, within each arm."
    ),
    "clicks_above_chance": (
        "Within each arm, the share of clicks that fell on the edit is set against the share that "
        "random clicks on the same pictures would have had."
    ),
}
TWO_WAY = (
    "Errors are clustered by participant and by picture, and corrected for leverage and for fixed "
    "effects that are not nested in the clusters. Tests are two-sided, and they and the 95% "
    "intervals use Student's t with one degree of freedom fewer than the smaller effective number "
    "of clusters."
)
HOLM = "Verdicts on the differences between arms are adjusted by Holm's method."


def excluded_in_words(results: Results) -> str:
    return " and ".join(title for flag, title in FLAG_TITLES.items() if flag in results.exclude)


def analysis_sentences(results: Results) -> str:
    """A draft of the analysis part of a methods paragraph."""
    found, flow = results.headline, results.flow.sum(numeric_only=True)
    sentences = [
        f"We analysed {results.usage['guesses']:,} answers by "
        f"{results.usage['participants']:,} participants; attention checks were not counted."
    ]
    if rules := excluded_in_words(results):
        sentences.append(
            f"We excluded {rules} (participants: {flow.get('excluded', 0):,}; answers: "
            f"{flow.get('answers_excluded', 0):,})."
        )
    sentences += [MEASURED_AS[found.measure], TWO_WAY]
    if found.contrasts:
        sentences.append(f"Each other arm was compared with the arm “{found.baseline}”.")
    if len(found.contrasts) > 1:
        sentences.append(HOLM)
    if results.mixed and results.mixed.formula:
        sentences.append(
            f"We also fitted the logistic mixed model {results.mixed.formula} by Laplace's "
            "approximation, with GPBoost."
        )
    version = f" {results.study.version}" if results.study.version else ""
    return " ".join([*sentences, f"The analysis was done with deepangel{version}."])


def r_script(results: Results) -> str:
    """Reproduces the headline from the export's trials.csv, in base R."""
    return templates.get_template("analytics/headline.R").render(
        measure=results.headline.measure,
        exclude=[flag for flag in FLAG_TITLES if flag in results.exclude],
    )
