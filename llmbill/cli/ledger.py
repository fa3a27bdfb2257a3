"""The commands that keep the ledger."""

from typing import Annotated

from typer import Argument, Option

from llmbill.cli.options import Ledger, Reading, session
from llmbill.cli.output import Output, finish

_SOURCES = "Paths, folders, globs, or ids from `ledger status`."


def ingest(
    logs: Annotated[
        list[str], Argument(metavar="LOGS...", help="Files, folders, globs or - for standard input.")
    ],
    reading: Reading,
    output: Output,
) -> None:
    """Add calls to the ledger.

    Only what is new is read, and a run lands whole or not at all.

    Example:
      llmbill ingest logs/
    """
    with session(logs, reading, output.out) as asked:
        result = asked.ingest()
    finish(result, output)


def status(output: Output, ledger: Ledger = None) -> None:
    """List the sources that were ingested.

    Example:
      llmbill ledger status
    """
    from llmbill.audit import holdings
    from llmbill.ledger.store import open_ledger

    with open_ledger(ledger) as store:
        result = holdings.status(store)
    finish(result, output)


def rejects(
    output: Output,
    sources: Annotated[list[str] | None, Argument(help=f"{_SOURCES} Default: all.")] = None,
    accept: Annotated[
        bool, Option("--accept", help="Give these lines up, so that results are complete.")
    ] = False,
    every: Annotated[bool, Option("--all", help="List accepted lines too.")] = False,
    ledger: Ledger = None,
) -> None:
    """List rejected lines, or accept them.

    Example:
      llmbill ledger rejects --accept
    """
    from llmbill.audit import holdings
    from llmbill.ledger.store import open_ledger

    with open_ledger(ledger, write=accept) as store:
        result = holdings.rejects(store, sources or (), accept=accept, with_accepted=every)
    finish(result, output)


def forget(
    sources: Annotated[list[str], Argument(help=_SOURCES)], output: Output, ledger: Ledger = None
) -> None:
    """Undo the ingest of a source.

    Calls that another source also holds stay.

    Example:
      llmbill ledger forget logs/staging.jsonl
    """
    from llmbill.audit import holdings
    from llmbill.ledger.store import open_ledger

    with open_ledger(ledger, write=True) as store:
        result = holdings.forget(store, sources)
    finish(result, output)
