import pandas as pd
import pytest

from app.analytics.frames import prepared
from app.ground.errors import Unreadable


def test_an_infinite_number_is_refused_by_its_columns_name():
    row = {"participant": 1, "picture": 1, "position": 1, "correct": 1, "mask_share": float("inf")}
    with pytest.raises(Unreadable, match=r"mask_share.*infinite"):
        prepared(pd.DataFrame([row]))
