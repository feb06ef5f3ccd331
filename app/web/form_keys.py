"""Gives every form that posts a key, by which `Once` knows it when it is sent again.

The key is in the form's address and not among its fields, so that it is known before an upload
is read, and so that no route has to expect it.
"""

import html
import re

from fastapi import Request
from starlette.datastructures import URL

from app.security.keys import new_token
from app.web.visitors import visitor_of

KEY_PARAMETER = "once"

# Users' text is escaped, so only a template's own tags can match.
_POSTING = re.compile(
    r"""<form\b[^>]*\smethod=["']?post\b[^>]*|<\w+\s[^>]*\bformaction=[^>]*""", re.I
)
_ACTION = re.compile(r"""\s((?:form)?action)=(["'])(.*?)\2""", re.I | re.S)


def with_keys(request: Request, page: str) -> str:
    key = new_token()

    def keyed(tag: re.Match[str]) -> str:
        visitor_of(
            request
        )  # the cookie that a reply is kept for must be set before the form is sent
        action = _ACTION.search(tag[0])
        name, address = (action[1], html.unescape(action[3])) if action else ("action", "")
        url = URL(address or f"?{request.url.query}").include_query_params(**{KEY_PARAMETER: key})
        return f'{_ACTION.sub("", tag[0])} {name}="{html.escape(str(url))}"'

    return _POSTING.sub(keyed, page)
