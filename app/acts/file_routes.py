"""The design pages that take files: the pictures in a study's texts, and its whole protocol.

Pictures are decoded before the transaction begins, as it must not wait for a child process.
"""

from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from app.accounts.access import researcher
from app.acts import protocol_uploads
from app.acts.desk import SHOW_AND_SAVE, Desk, TheDesk, typed_in
from app.ground.database import transaction
from app.ground.errors import UserError
from app.media.uploaded import Uploaded, files_in, form_with_files
from app.studies import editing, protocol_file, texts
from app.studies.protocol import Protocol
from app.web.pages import Slug, attachment

router = APIRouter(prefix="/research/studies/{slug}/design", dependencies=[Depends(researcher)])

Content = TypeVar("Content")


async def _with_files(
    request: Request,
    slug: str,
    read: Callable[[Uploaded], Awaitable[Content]],
    answer: Callable[[Desk, Callable[[Desk], str]], Response],
    save: Callable[[Desk, Content], str],
) -> Response:
    content: Content | UserError
    async with form_with_files(request) as form:
        try:
            content = await read(files_in(form, "files"))
        except UserError as error:
            content = error

    def saving(desk: Desk) -> str:
        if isinstance(content, UserError):
            raise content
        return save(desk, content)

    def respond() -> Response:
        with transaction() as db:
            return answer(Desk(request, db, slug, typed_in(form)), saving)

    return await run_in_threadpool(respond)


def _pictures_page(desk: Desk, save: Callable[[Desk], str]) -> Response:
    return desk.answer(
        "pictures",
        lambda: save(desk),
        pictures=texts.pictures_of(desk.db, desk.study),
        shown=texts.pictures_named(desk.protocol),
        awaited=texts.pictures_awaited(desk.db, desk.study),
        line_for=texts.line_for,
    )


@router.get("/pictures")
def pictures(desk: TheDesk) -> Response:
    return _pictures_page(desk, Desk.address)


@router.post("/pictures")
async def add_pictures(request: Request, slug: Slug) -> Response:
    def save(desk: Desk, jpegs: dict[str, bytes]) -> str:
        for name, jpeg in jpegs.items():
            texts.add_picture(desk.db, desk.study, name, jpeg)
        return desk.address("/pictures")

    return await _with_files(request, slug, protocol_uploads.pictures_in, _pictures_page, save)


@router.post("/pictures/remove")
def remove_picture(desk: TheDesk, name: str) -> Response:
    def save(desk: Desk) -> str:
        if name in texts.pictures_of(desk.db, desk.study):
            texts.remove_picture(desk.db, desk.study, name)
        return desk.address("/pictures")

    return _pictures_page(desk, save)


def _file_page(desk: Desk, save: Callable[[Desk], str]) -> Response:
    return desk.answer(
        "file",
        lambda: save(desk),
        text=desk.sent("protocol") or protocol_file.write(desk.protocol),
        has_pictures=bool(texts.pictures_of(desk.db, desk.study)),
    )


@router.api_route("/file", methods=SHOW_AND_SAVE)
def paste_protocol(desk: TheDesk) -> Response:
    pasted = desk.sent("protocol") or ""
    return _file_page(desk, lambda desk: desk.change(protocol_file.read(pasted, "The protocol")))


@router.post("/file/upload")
async def upload_protocol(request: Request, slug: Slug) -> Response:
    def save(desk: Desk, sent: tuple[Protocol, dict[str, bytes]]) -> str:
        for name, jpeg in sent[1].items():
            texts.keep_picture(desk.db, desk.study, name, jpeg)
        return desk.change(editing.with_codes_of(sent[0], desk.protocol))

    return await _with_files(request, slug, protocol_uploads.protocol_among, _file_page, save)


@router.get("/protocol.{kind}")
def download(desk: TheDesk, kind: Literal["yaml", "zip"], codes: bool = False) -> Response:
    protocol = desk.protocol if codes else desk.protocol.without_codes()
    name = f"{desk.study.slug}-protocol.{kind}"
    if kind == "yaml":
        return attachment(protocol_file.write(protocol), name)
    return attachment(
        protocol_uploads.zipped(protocol, texts.pictures_of(desk.db, desk.study)), name
    )
