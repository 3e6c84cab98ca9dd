"""How log lines look: plain for a command's progress, JSON for a server."""

import json
import logging
import traceback
from datetime import UTC, datetime


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(filter(None, [record.getMessage(), _trace(record)]))


class JsonFormatter(logging.Formatter):
    """A record with `lines` gives one line for each, with those further fields."""

    def format(self, record: logging.LogRecord) -> str:
        shared = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
        }
        last = {"trace": trace} if (trace := _trace(record)) else {}
        return "\n".join([json.dumps(shared | fields | last) for fields in getattr(record, "lines", [{}])])


def log_settings(formatter: type[logging.Formatter]) -> dict[str, object]:
    """For `logging.config.dictConfig`, which uvicorn also calls in each worker."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"lines": {"()": formatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "lines"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {"regimen": {"level": "INFO"}, "uvicorn.error": {"level": "INFO"}},
    }


def _trace(record: logging.LogRecord) -> str:
    """Where an unexpected error arose, but not its message, which could quote a patient's data."""
    if not record.exc_info or record.exc_info[0] is None:
        return ""
    return "".join(traceback.format_tb(record.exc_info[2])) + record.exc_info[0].__name__
