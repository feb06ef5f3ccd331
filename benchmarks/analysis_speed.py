"""Tables 1, 2 and 3 on simulated data, beside pyfixest on the same data frame.

pip install pyfixest
python benchmarks/analysis_speed.py PARTICIPANTS PICTURES
"""

import json
import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd

from app.analytics.frames import prepared
from app.analytics.stats import paper
from app.analytics.stats.moderators import MODERATORS
from app.analytics.stats.scenario import Scenario
from app.analytics.stats.simulation import simulate


def ours(trials: pd.DataFrame) -> list[float]:
    """This side also pays for the moderators, the dummies and the pooled Table 3."""
    columns, third = paper.main_columns(trials), paper.table3(paper.with_moderators(trials))[0]
    firsts = [(fit, next(iter(fit.terms))) for c in columns for fit in (c.table1, c.table2)]
    firsts += [(fit, "log_position") for fit in third.values()]
    return [fit.terms[name].coef for fit, name in firsts]


def peers_models(trials: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    models = []
    for chosen in paper.samples(trials):
        rows = trials.loc[chosen, paper.CORE]
        for terms in (paper.log_position(rows), paper.position_dummies(rows)):
            data = rows.assign(**{name: term.astype(float) for name, term in terms.items()})
            models.append((f"correct ~ {' + '.join(terms)} | participant + picture", data))
    first_ten = paper.with_moderators(trials).query("position <= 10")
    for name, moderator in MODERATORS.items():
        rows = first_ten.query(f"{name} >= 0 and position >= {moderator.from_position}")
        log = np.log(rows["position"].astype(float))
        data = rows[paper.CORE].assign(log=log, both=log * rows[name], group=rows[name])
        models.append(
            (f"correct ~ log + both{'' if moderator.of_picture else ' + group'} | picture", data)
        )
    return models


def peer(models: list[tuple[str, pd.DataFrame]]) -> list[float]:
    import pyfixest

    options = {"vcov": {"CRV1": "picture"}, "fixef_rm": "none", "lean": True}
    return [pyfixest.feols(formula, data, **options).coef().iloc[0] for formula, data in models]


def data(participants: int, pictures: int) -> pd.DataFrame:
    return prepared(
        simulate(Scenario(participants=participants, pictures=pictures, control_share=0.07))
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    trials = data(int(sys.argv[1]), int(sys.argv[2]))
    started = time.perf_counter()
    mine = ours(trials)
    report = {"rows": len(trials), "ours": time.perf_counter() - started}
    report["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6

    peer(peers_models(data(300, 40)))  # its imports and compilation are not timed
    models = peers_models(trials)
    started = time.perf_counter()
    theirs = peer(models)
    report["pyfixest"] = time.perf_counter() - started
    report["times_as_fast"] = report["pyfixest"] / report["ours"]
    print(json.dumps(report | {"largest_difference": np.abs(np.subtract(mine, theirs)).max()}))
