"""A column of many rows as one value from PostgreSQL, so that Python never handles a row.

The aggregates of one query see its rows in the same order.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING = -(2**31) + 1
_POSTGRES_EPOCH = np.datetime64("2000-01-01", "us")


class Packed(NamedTuple):
    sql: str
    unpack: Callable[[Any], pa.Array]


def number(sql: str) -> Packed:
    def unpack(packed: bytes) -> pa.Array:
        values = np.frombuffer(packed, ">i4").astype(np.int32)
        missing = values == _MISSING
        return pa.array(values, mask=missing if missing.any() else None)

    return Packed(f"string_agg(int4send(coalesce({sql}, {_MISSING})), NULL)", unpack)


def truth(sql: str) -> Packed:
    """Of something that is never NULL."""
    return Packed(
        f"string_agg(CASE WHEN {sql} THEN '1'::bytea ELSE '0' END, NULL)",
        lambda packed: pa.array(np.frombuffer(packed, np.uint8) == ord("1")),
    )


def moment(sql: str) -> Packed:
    """Of a time that is never NULL."""
    return Packed(
        f"string_agg(timestamptz_send({sql}), NULL)",
        lambda packed: pa.array(_POSTGRES_EPOCH + np.frombuffer(packed, ">i8").astype("m8[us]")),
    )


def label(sql: str) -> Packed:
    """Of a text that is never NULL and is one line."""
    return Packed(
        f"string_agg({sql}, chr(10))",
        lambda packed: pc.split_pattern(pa.array([packed]), "\n").values.dictionary_encode(),
    )
