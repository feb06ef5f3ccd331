"""Instagram's Business Discovery API, which reaches professional accounts only."""

import logging
import re

from app.erase.sources.fetching import Fetcher
from app.ground.errors import NotFound, TooOften, Unavailable, UserError
from app.ground.settings import settings

log = logging.getLogger(__name__)

HOSTS = ("graph.facebook.com", ".cdninstagram.com", ".fbcdn.net")
# The Graph API's error codes.
NO_SUCH_ACCOUNT = 110
RATE_LIMITED = (4, 17, 32, 613, 80002)


def plain_name(account: str) -> str:
    pattern = r"(?:(?:https?://)?(?:www\.)?instagram\.com/|@)?([a-z0-9._]{1,30})/?(?:\?.*)?"
    if match := re.fullmatch(pattern, account.strip().lower()):
        return match[1]
    raise UserError("An Instagram name has only letters, digits, full stops and underscores.")


async def photo_urls(fetcher: Fetcher, name: str) -> list[str]:
    token = settings().instagram_token
    assert token is not None
    media = "media.limit(12){media_type,media_url,permalink,timestamp}"
    status, reply = await fetcher.reply(
        f"https://graph.facebook.com/v26.0/{settings().instagram_account_id}",
        params={"fields": f"business_discovery.username({name}){{{media}}}"},
        headers={"authorization": f"Bearer {token.get_secret_value()}"},
    )
    code = reply.get("error", {}).get("code")
    if status == 429 or code in RATE_LIMITED:
        raise TooOften("Instagram has asked us to slow down. Please try again in an hour.")
    if code == NO_SUCH_ACCOUNT:
        raise NotFound(
            "Instagram does not show us this account. It may not exist, or be private or personal: "
            "only business and creator accounts can be read. You can upload a photo instead."
        )
    if status != 200:
        log.error("Instagram refused a request with code %s. Check the token and account id.", code)
        raise Unavailable(
            "This site's connection to Instagram is not working. Upload a photo instead."
        )
    posts = reply["business_discovery"].get("media", {}).get("data", [])
    newest_first = sorted(posts, key=lambda post: post["timestamp"], reverse=True)
    return [
        post["media_url"]
        for post in newest_first
        # An album's address is its first item's, which may be a video.
        if post["media_type"] != "VIDEO" and ".mp4" not in post.get("media_url", ".mp4")
    ]
