"""Tunes Python's cycle collector, in a process that does nothing but answer."""

import gc


def collect_rarely() -> None:
    """By default it runs several times for each group of requests, and now and then walks every model."""
    gc.freeze()
    gc.set_threshold(20_000)
