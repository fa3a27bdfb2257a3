"""A progress bar, for people only, and only once a run has proved slow."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    start = time.monotonic()
    bar: Any = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start > _PATIENCE:
            from rich.console import Console
            from rich.progress import Progress

            # With no thread of its own, as workers are forked while it runs.
            bar = stack.enter_context(
                Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            )
            bar.add_task("Reading logs")
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total or None, refresh=True)

    with ExitStack() as stack:
        yield update
