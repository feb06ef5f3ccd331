"""Bluesky's public API."""

import re
from typing import Any

from app.erase.sources.fetching import Fetcher
from app.ground.errors import Forbidden, NotFound, TooOften, UserError

HOSTS = ("public.api.bsky.app", "cdn.bsky.app")
FEED = "https://public.api.bsky.app/xrpc/app.bsky.feed.getAuthorFeed"


def plain_name(account: str) -> str:
    pattern = r"(?:(?:https?://)?bsky\.app/profile/|@)?([a-z0-9][a-z0-9.-]{0,252})/?"
    if match := re.fullmatch(pattern, account.strip().lower()):
        return match[1] if "." in match[1] else f"{match[1]}.bsky.social"
    raise UserError("A Bluesky handle looks like name.bsky.social.")


async def photo_urls(fetcher: Fetcher, name: str) -> list[str]:
    status, reply = await fetcher.reply(FEED, params={"actor": name, "filter": "posts_with_media"})
    if status == 429:
        raise TooOften("Bluesky has asked us to slow down. Please try again in a few minutes.")
    if status == 400:
        raise NotFound("Bluesky has no account with this handle, or it has been deactivated.")
    # An item with a reason is someone else's post, reposted.
    posts = [item["post"] for item in reply["feed"] if "reason" not in item]
    # The API serves these accounts all the same, and leaves it to its clients to hide them.
    if any(_is_for_members(post["author"]) for post in posts):
        raise Forbidden(
            "This account is private: it asks to be shown only to people who are signed in."
        )
    embeds = [post.get("embed", {}) for post in posts if not _is_for_members(post)]
    return [
        image["fullsize"]
        for embed in embeds
        for image in embed.get("media", embed).get("images", [])
    ]


def _is_for_members(subject: dict[str, Any]) -> bool:
    return any(label["val"] == "!no-unauthenticated" for label in subject.get("labels", []))
