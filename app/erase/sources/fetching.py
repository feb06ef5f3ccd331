"""HTTP requests that can only reach one service's own hosts, redirects included."""

import json
from typing import Any

import httpx2

from app.ground.errors import TooLarge, Unavailable

MAX_FILE_BYTES = 20_000_000
MAX_REDIRECTS = 3


def transport() -> httpx2.AsyncBaseTransport | None:
    """None is the real network. Tests put a local server here."""
    return None


class Fetcher(httpx2.AsyncClient):
    def __init__(self, hosts: tuple[str, ...]) -> None:
        """A host that starts with a dot stands for its subdomains."""
        self.hosts = hosts
        # Uncompressed replies keep the size limit a limit on memory too.
        super().__init__(transport=transport(), timeout=10, headers={"accept-encoding": "identity"})

    def _is_allowed(self, url: httpx2.URL) -> bool:
        ours = any(url.host.endswith(h) if h[0] == "." else url.host == h for h in self.hosts)
        return ours and url.scheme == "https" and url.port is None and not url.userinfo

    async def _read(self, request: httpx2.Request) -> tuple[int, bytes]:
        for _ in range(MAX_REDIRECTS + 1):
            if not self._is_allowed(request.url):
                raise Unavailable("The service pointed us to another site, so we did not follow.")
            response = await self.send(request, stream=True)
            try:
                if response.next_request is not None:
                    request = response.next_request
                    continue
                body = bytearray()
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MAX_FILE_BYTES:
                        raise TooLarge("One of this account's photos is too large to fetch.")
                return response.status_code, bytes(body)
            finally:
                await response.aclose()
        raise httpx2.TooManyRedirects("too many redirects")

    async def reply(self, url: str, **options: Any) -> tuple[int, Any]:
        status, body = await self._read(self.build_request("GET", url, **options))
        return status, {} if status == 429 else json.loads(body)

    async def file(self, url: str) -> bytes:
        status, body = await self._read(self.build_request("GET", url))
        if status != 200:
            raise Unavailable(
                "One of this account's photos could not be fetched. Please try again."
            )
        return body
