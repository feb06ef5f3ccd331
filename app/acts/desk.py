"""What the pages that edit a study share. A GET shows a form, and a POST saves it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from sqlalchemy.orm import Session
from starlette.datastructures import FormData

from app.acts import studies as study_acts
from app.ground.errors import UserError
from app.stimuli import readiness, upkeep
from app.stimuli.supply import pools_of
from app.studies import editing, service, summary, texts
from app.studies.form import Typed
from app.studies.protocol import Protocol
from app.tables.studies import Study
from app.web.pages import Slug, page, redirect
from app.web.transactions import Db
from app.web.versions import Stale, require_shown

SHOW_AND_SAVE = ["GET", "POST"]
# A tag with more values than this, such as a scene, is typed and not ticked.
MOST_VALUES_OFFERED = 40


class Desk:
    """A study, locked if a form was sent, with what was typed in that form."""

    def __init__(self, request: Request, db: Session, slug: str, typed: Typed | None) -> None:
        self.request, self.db, self.typed = request, db, typed
        self.study: Study = service.by_slug(db, slug, lock=typed is not None)
        self.protocol = service.protocol_of(self.study)
        self.version = self.study.protocol_hash

    def sent(self, name: str) -> str | None:
        return next(iter((self.typed or {}).get(name, ())), None)

    def address(self, path: str = "", **query: str) -> str:
        return f"/research/studies/{self.study.slug}/design{path}?{urlencode(query)}".rstrip("?")

    def change(self, protocol: Protocol, then: str = "") -> str:
        study_acts.change_protocol(self.db, self.study, protocol)
        return then or self.address(saved="1")

    def answer(self, template: str, save: Callable[[], str], **context: Any) -> Response:
        """`save` gives the address to go to. After a mistake, the form is shown as it was typed."""
        if self.typed is None:
            return self.show(template, **context)
        try:
            with self.db.begin_nested():
                require_shown(self.sent("version"), self.version, "This study")
                return redirect(save())
        except UserError as error:
            return self.show(template, error, **context)

    def carry_out(self, change: Callable[[], Protocol], then: str = "") -> Response:
        """For a button that has no form to come back to."""
        return self.answer("outline", lambda: self.change(change(), then), **self.outline())

    def show(self, template: str, error: UserError | None = None, **context: Any) -> Response:
        shared = {
            "study": self.study,
            "protocol": self.protocol,
            "version": self.version,
            "address": self.address,
            "frozen": service.has_data(self.db, self.study),
            "stale": isinstance(error, Stale),
            "in_words": summary.block_in_words,
            "arms_with": lambda block: editing.arms_with(self.protocol, block),
        }
        return page(self.request, f"research/design/{template}.html", error, **shared | context)

    def outline(self) -> dict[str, Any]:
        pools = pools_of(self.db, self.study)
        return {
            "problem": readiness.what_stops_play(self.db, self.study, pools),
            "lacks_pictures": bool(texts.pictures_awaited(self.db, self.study)),
            "scoring": upkeep.scores_are_due(self.db, self.study),
            "warnings": readiness.warnings(pools),
        }

    def tags_of(self, kinds: Sequence[str]) -> dict[str, dict[str, int]]:
        """How many pictures of these kinds have each value of each tag."""
        found: dict[str, Counter[str]] = defaultdict(Counter)
        for entry in pools_of(self.db, self.study).entries:
            for name, value in entry.tags.items() if entry.kind in kinds else ():
                found[name][value] += 1
        return {
            name: dict(sorted(values.items()))
            for name, values in sorted(found.items())
            if len(values) <= MOST_VALUES_OFFERED and name != "explanation"
        }


def typed_in(form: FormData) -> Typed:
    return {name: [one for one in form.getlist(name) if isinstance(one, str)] for name in form}


async def _typed(request: Request) -> Typed | None:
    return typed_in(await request.form(max_files=0)) if request.method == "POST" else None


def _desk(
    request: Request, typed: Annotated[Typed | None, Depends(_typed)], db: Db, slug: Slug
) -> Desk:
    return Desk(request, db, slug, typed)


TheDesk = Annotated[Desk, Depends(_desk)]
