"""An account's latest photos, from the services that the operator has turned on."""

import anyio
import httpx2

from app.erase.sources import bluesky, instagram
from app.erase.sources.fetching import Fetcher
from app.ground.errors import NotFound, Unavailable
from app.ground.settings import settings
from app.tables.erase import Origin

PHOTOS_AN_ACCOUNT = 3
SECONDS = 30


def sources_in_use() -> dict[Origin, str]:
    names: dict[Origin, str] = {}
    if settings().instagram_token and settings().instagram_account_id:
        names["instagram"] = "Instagram"
    if settings().bluesky:
        names["bluesky"] = "Bluesky"
    return names


async def latest_photos(source: str, account: str) -> tuple[Origin, str, list[bytes]]:
    """The service, the account's plain name, and its photos' files."""
    origin = next((origin for origin in sources_in_use() if origin == source), None)
    if origin is None:
        raise NotFound("This site does not take photos from that service.")
    service, title = instagram if origin == "instagram" else bluesky, sources_in_use()[origin]
    name = service.plain_name(account)
    try:
        with anyio.fail_after(SECONDS):
            async with Fetcher(service.HOSTS) as fetcher:
                urls = (await service.photo_urls(fetcher, name))[:PHOTOS_AN_ACCOUNT]
                if not urls:
                    raise NotFound(f"This {title} account has no photos that we can use.")
                return origin, name, [await fetcher.file(url) for url in urls]
    except TimeoutError as error:
        raise Unavailable(f"{title} took too long to answer. Please try again later.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError) as error:
        raise Unavailable(f"{title} did not answer as expected. Please try again later.") from error
