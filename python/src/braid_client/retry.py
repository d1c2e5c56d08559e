"""Sends a write again through the passing faults of NATS."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from nats.errors import NoRespondersError
from nats.js.errors import APIError, NoStreamResponseError, ServiceUnavailableError

from .wire import BraidError

PATIENCE = 30  # seconds; less than the two minutes for which the inbox recognizes a repeat
BACKLOG_FULL = "maximum messages per subject exceeded"
PASSING = {
    10008,  # the cluster has no leader
    10058,  # another client is making the bucket: its name is in use,
    10059,  # yet it is not found
    10158,  # the first try is still being stored
}

T = TypeVar("T")


async def insist(step: Callable[[], Awaitable[T]]) -> T:
    """Repeats a step of a write through passing faults, and for as long as the backlog is full."""
    give_up, pause = time.monotonic() + PATIENCE, 0.02
    while True:
        try:
            return await step()
        except (APIError, NoRespondersError, NoStreamResponseError, TimeoutError) as error:
            if isinstance(error, APIError) and error.description == BACKLOG_FULL:
                give_up = time.monotonic() + PATIENCE
            elif isinstance(error, APIError) and not _is_passing(error):
                raise BraidError("unavailable", f"NATS refused the write: {error.description}") from error
            elif time.monotonic() > give_up:
                raise BraidError("unavailable", "NATS acknowledged no write; is a braid worker running?") from error
        await asyncio.sleep(pause)
        pause = min(2 * pause, 1)


def _is_passing(error: APIError) -> bool:
    unheard = isinstance(error, ServiceUnavailableError) and error.err_code is None
    return unheard or error.code == 429 or error.err_code in PASSING
