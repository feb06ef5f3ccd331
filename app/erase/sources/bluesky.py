"""Bluesky's public API."""

import re
from typing import Any

from app.erase.sources.fetching import Fetcher
from app.ground.errors import Forbidden, NotFound, TooOften, UserError

HOSTS = ("public.api.bsky.app", "cdn.bsky.app")
FEED = "https://public.api.bsky.app/xrpc/app.bsky.feed.getAuthorFeed"
# The protocol's global labels for media. “gore” is the older name of “graphic-media”.
UNSUITABLE = {"porn", "sexual", "nudity", "graphic-media", "gore"}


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
    if any("!no-unauthenticated" in _labels(post["author"]) for post in posts):
        raise Forbidden(
            "This account is private: it asks to be shown only to people who are signed in."
        )
    embeds = [post.get("embed", {}) for post in posts if _may_be_shown(post)]
    # A post that quotes another keeps its own pictures under `media`.
    media = [embed.get("media", embed) for embed in embeds]
    # A gallery's `items` are an open union, of which only pictures have a `fullsize`.
    items = [item for one in media for item in one.get("images") or one.get("items", [])]
    return [item["fullsize"] for item in items if "fullsize" in item]


def _may_be_shown(post: dict[str, Any]) -> bool:
    """The labels that start with “!”, such as !hide and !warn, are orders to every client."""
    labels = _labels(post) | _labels(post["author"])
    return not any(label.startswith("!") or label in UNSUITABLE for label in labels)


def _labels(subject: dict[str, Any]) -> set[str]:
    return {label["val"] for label in subject.get("labels", []) if not label.get("neg")}
