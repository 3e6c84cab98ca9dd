"""Lets concurrent requests share work that costs little more for many than for one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Groups(Generic[Item, Result]):
    """Nothing waits for a group to fill: it is whatever has arrived when the last one is done."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._work = work
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._worker: asyncio.Task[None] | None = None

    def join(self, item: Item) -> Awaitable[Result]:
        """The item's own result, or the error that failed its whole group."""
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work_through())
        return result

    async def _work_through(self) -> None:
        while group := self._waiting:
            self._waiting = []
            try:
                results = await self._work([item for item, _ in group])
                for (_, future), result in zip(group, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            except Exception as error:
                for _, future in group:
                    if not future.done():
                        future.set_exception(error)
