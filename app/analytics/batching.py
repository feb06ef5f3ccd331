"""Reading a study's answers a few thousand participants at a time, and joining them in Arrow."""

import inspect
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from psycopg import sql
from sqlalchemy.orm import Session

from app.analytics import packing, sources
from app.analytics.codebook import TAG_PREFIX, described
from app.studies.blocks import Trials
from app.studies.service import protocol_of
from app.tables.studies import Study

ANSWERS_A_BATCH = 50_000
USUAL_OPEN_ENDED = 20

Columns = dict[str, pa.Array]

# A batch is a large share of a small table, which the planner would then scan again for each.
_PLANNING = """
SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0
"""
_KEY = {"participant": packing.number("participant_id"), "number": packing.number("number")}
_DETAILS = pa.schema({name: described(name).type for name in sources.OF_DETAILS})


def _needed(names: Iterable[str]) -> set[str]:
    needed = set(names)
    for name in needed & sources.DERIVED.keys():
        needed |= _needed(inspect.signature(sources.DERIVED[name]).parameters)
    if needed & set(sources.OF_DETAILS):
        needed.add("details")
    if needed & sources.OF_BLOCK.keys():
        needed |= {"arm", "step"}
    return needed


def _lean(values: pa.Array) -> pa.Array:
    """Text is held as codes, and an empty text is a missing one."""
    if values.type != pa.string():
        return values
    return pc.if_else(pc.equal(values, ""), None, values).dictionary_encode()


def _small_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Columns:
    def column(place: int, name: str) -> pa.Array:
        values = pa.array([row[place] for row in rows])
        return values.cast(described(name).type) if values.type == pa.null() else values

    return {name: column(place, name) for place, name in enumerate(names)}


@dataclass
class Lookup:
    """A small table, and for each answer its row there."""

    table: Columns
    rows: pa.Array

    def __getitem__(self, name: str) -> pa.Array:
        return self.table[name].take(self.rows)


@dataclass
class Batch:
    """All the answers of some participants, in order. A column is joined when first used."""

    known: Columns
    lookups: list[Lookup] = field(default_factory=list)

    def __getitem__(self, name: str) -> pa.Array:
        if name not in self.known:
            if derive := sources.DERIVED.get(name):
                self.known[name] = derive(*(self[x] for x in inspect.signature(derive).parameters))
            else:
                self.known[name] = next(one for one in self.lookups if name in one.table)[name]
        return self.known[name]

    def join(self, table: Columns, rows: pa.Array) -> None:
        self.lookups.append(Lookup({name: _lean(one) for name, one in table.items()}, rows))


class Reader:
    """`db` must be a snapshot. With `simulated`, it reads those participants and no real ones."""

    def __init__(
        self, db: Session, study: Study, names: Iterable[str], simulated: Sequence[int] = ()
    ) -> None:
        self.study, self.protocol, self.simulated = study, protocol_of(study), list(simulated)
        self.connection = cast(psycopg.Connection, db.connection().connection.driver_connection)
        self.needed = _needed([*names, "picture"])
        self.of_picture = self._wanted(sources.OF_PICTURE) | {
            name: sql.SQL("tags ->> {}").format(name.removeprefix(TAG_PREFIX)).as_string()
            for name in self.needed
            if name.startswith(TAG_PREFIX)
        }
        self.picture_table = _small_table(["picture", *self.of_picture], [])

    def batches(self, arm: str | None, start: int, people: int | None) -> Iterator[Batch]:
        """From the participant `start` on. PostgreSQL reads the next while this one is used."""
        lengths = map(self.protocol.planned_trials, self.protocol.arm_names)
        people = people or 1 + ANSWERS_A_BATCH // max(one or USUAL_OPEN_ENDED for one in lengths)
        self.connection.execute(_PLANNING)
        with ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(self._fetch, arm, start, people)
            while (found := coming.result())[0]:
                participants, trials, answers = found
                coming = ahead.submit(self._fetch, arm, participants[-1][0] + 1, people)
                if answers[0] is not None:
                    yield self._joined(participants, trials, answers)

    def _wanted(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        return {name: source for name, source in columns.items() if name in self.needed}

    def _rows(self, query: str, values: Mapping[str, Any] | None = None) -> list[Any]:
        return self.connection.execute(query.encode(), values, binary=True).fetchall()

    def _fetch(self, arm: str | None, start: int, people: int) -> tuple[list[Any], Any, Any]:
        participants = self._rows(
            f"""SELECT {", ".join(["id", *self._wanted(sources.OF_PARTICIPANT).values()])}
            FROM participants p WHERE study_id = %(study)s AND id >= %(start)s
                AND {"id = ANY(%(simulated)s)" if self.simulated else "NOT is_preview"}
                AND {"arm = %(arm)s" if arm else "true"}
            ORDER BY id LIMIT {people}""",
            {"study": self.study.id, "slug": self.study.slug, "start": start, "arm": arm}
            | {"simulated": self.simulated},
        )

        def packed(table: str, columns: Mapping[str, packing.Packed]) -> Any:
            listed = ", ".join(one.sql for one in (_KEY | self._wanted(columns)).values())
            theirs = _any_of(row[0] for row in participants)
            return self._rows(f"SELECT {listed} FROM {table} WHERE participant_id = {theirs}")[0]

        trials, answers = packed("trials", sources.OF_TRIAL), packed("answers a", sources.OF_ANSWER)
        return participants, trials, answers

    def _joined(self, participants: list[Any], packed_trials: Any, packed_answers: Any) -> Batch:
        trials, trial_keys = self._unpacked(sources.OF_TRIAL, packed_trials)
        answers, answer_keys = self._unpacked(sources.OF_ANSWER, packed_answers)
        in_order, dealt = np.argsort(answer_keys, stable=True), np.argsort(trial_keys, stable=True)
        answered = dealt[np.searchsorted(trial_keys[dealt], answer_keys[in_order])]
        batch = Batch(
            {name: one.take(answered) for name, one in trials.items()}
            | {name: one.take(in_order) for name, one in answers.items()}
        )
        people = _small_table(["participant", *self._wanted(sources.OF_PARTICIPANT)], participants)
        batch.join(people, pc.index_in(batch["participant"], people["participant"]))
        self._read_pictures(batch["picture"])
        batch.join(self.picture_table, pc.index_in(batch["picture"], self.picture_table["picture"]))
        if "step" in self.needed:
            arm = sources.tested(
                batch["arm"], lambda arms: pc.index_in(arms, pa.array(self.protocol.arm_names))
            )
            place = pc.add(pc.multiply(arm, len(self.protocol.blocks)), batch["step"])
            batch.join(self._blocks, place)
        if "details" in self.needed:
            batch.join(_parsed(batch["details"].dictionary), batch["details"].indices)
        return batch

    def _unpacked(self, columns: Mapping[str, packing.Packed], row: Any) -> tuple[Columns, Any]:
        wanted = (_KEY | self._wanted(columns)).items()
        found = {name: one.unpack(value) for (name, one), value in zip(wanted, row, strict=True)}
        participant, number = (found[name].to_numpy().astype(np.int64) for name in _KEY)
        return found, participant << 32 | number

    def _read_pictures(self, shown: pa.Array) -> None:
        """Each is read once, and a page of the API reads only its own."""
        shown = shown.unique()
        if len(new := shown.filter(pc.invert(pc.is_in(shown, self.picture_table["picture"])))):
            listed = ", ".join(["id", *self.of_picture.values()])
            rows = self._rows(f"SELECT {listed} FROM stimuli WHERE id = {_any_of(new.to_pylist())}")
            self.picture_table = {
                name: pa.concat_arrays([self.picture_table[name], one])
                for name, one in _small_table(list(self.picture_table), rows).items()
            }

    @cached_property
    def _blocks(self) -> Columns:
        """Each arm has as many rows as the protocol has blocks."""
        rows = []
        for arm in self.protocol.arm_names:
            blocks, planned = self.protocol.blocks_of(arm), self.protocol.planned_trials(arm)
            steps = [vars(one) if isinstance(one, Trials) else {} for one in blocks]
            for block in steps + [{}] * (len(self.protocol.blocks) - len(steps)):
                known = block | {"planned": planned}
                rows.append([known.get(name) for name in sources.OF_BLOCK.values()])
        return _small_table(list(sources.OF_BLOCK), rows)


def _any_of(ids: Iterable[int]) -> str:
    return f"ANY('{{{','.join(map(str, ids))}}}'::integer[])"


def _parsed(details: pa.Array) -> Columns:
    table = pyarrow.json.read_json(
        io.BytesIO("\n".join(details.to_pylist()).encode()),
        pyarrow.json.ReadOptions(use_threads=False),
        pyarrow.json.ParseOptions(explicit_schema=_DETAILS, unexpected_field_behavior="ignore"),
    )
    return {name: table[name].combine_chunks() for name in sources.OF_DETAILS}
