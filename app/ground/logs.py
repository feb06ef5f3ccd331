"""One line for each event, as text or as JSON, with nothing in it about a person."""

import json
import logging
import traceback
from datetime import UTC, datetime


class Lines(logging.Formatter):
    """An exception shows its type and where it arose. Its message may quote a user, and
    is left out."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message, error = record.getMessage().strip(), record.exc_info and record.exc_info[1]
        trace = traceback.format_tb(error.__traceback__) if error else []
        if not self.as_json:
            # A file's name must not be able to forge a line, or to steer the terminal.
            line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
            return "".join([line, "\n", *trace, type(error).__name__]) if error else line
        event = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "source": record.name,
            "message": message,
            **getattr(record, "fields", {}),
        }
        return json.dumps(
            event | ({"error": type(error).__name__, "trace": trace} if error else {})
        )
