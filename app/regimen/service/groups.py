"""Lets concurrent requests share work that costs little more for many than for one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

TURNS_TO_JOIN = 3
"""Of the event loop, for a request that has reached its socket."""
LARGE_ENOUGH = 64


class Groups(Generic[Item, Result]):
    """No timer waits for a group to fill: it is whatever has arrived when the last one is done.

    `work` gives each item's result, or an exception for that item alone.
    """

    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Result | Exception]]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._worker: asyncio.Task[None] | None = None

    def join(self, item: Item) -> Awaitable[Result]:
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work_through())
        return result

    async def _work_through(self) -> None:
        while self._waiting:
            await self._let_others_join()
            group, self._waiting = self._waiting, []
            try:
                outcomes = await self._work([item for item, _ in group])
            except Exception as error:
                outcomes = [error] * len(group)
            for (_, future), outcome in zip(group, outcomes, strict=True):
                if future.done():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    async def _let_others_join(self) -> None:
        """Until none is on its way. Otherwise callers fall into small groups that take turns."""
        seen = 0
        while seen < len(self._waiting) < LARGE_ENOUGH:
            seen = len(self._waiting)
            for _ in range(TURNS_TO_JOIN):
                await asyncio.sleep(0)
