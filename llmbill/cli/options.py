"""Options that mean the same on every command, in groups that a command takes as one parameter."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from decimal import Decimal, InvalidOperation
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from llmbill.errors import LlmbillError

if TYPE_CHECKING:
    from llmbill.session import Session


def amount(text: str) -> Decimal:
    try:
        value = Decimal(str(text).strip().removeprefix("$").removesuffix("%"))
        if value.is_finite() and 0 <= value < 10**15 and value == round(value, 12):
            return value
    except InvalidOperation:
        pass
    raise BadParameter(f"{text!r} is not a number from 0 up. Write it as 1500 or 0.5.")


def number(meaning: str, metavar: str = "AMOUNT") -> Any:
    return Option(parser=amount, metavar=metavar, help=meaning)


def text(meaning: str, metavar: str, *names: str, **more: Any) -> Any:
    return Option(*names, metavar=metavar, help=meaning, **more)


Logs = Annotated[
    list[str] | None,
    Argument(metavar="[LOGS]...", help="Files, folders, globs or - for standard input. Default: the ledger."),
]
By = Annotated[
    list[str] | None,
    text(
        "Dimensions, with commas: task_id, feature, tenant, any tag, provider, model, tier, region, day, week, month.",
        "A,B",
    ),
]
Ledger = Annotated[Path | None, text("The ledger. Default: llmbill.duckdb.", "FILE", envvar="LLMBILL_LEDGER")]


@dataclass
class Books:
    config: Annotated[
        Path | None, text("The config. Default: llmbill.yaml, if any.", "FILE", envvar="LLMBILL_CONFIG")
    ] = None
    prices: Annotated[
        list[Path] | None, text("Extra price books, which win over the bundled ones.", "PATH")
    ] = None
    currency: Annotated[str, text("The currency to price in.", "CODE")] = "USD"


@dataclass
class Reading(Books):
    map: Annotated[list[str] | None, text("Where a field or tag lives in a line.", "NAME=PATH")] = None
    set: Annotated[
        list[str] | None, text("State a tag, provider, model, tier or region for every line.", "NAME=VALUE")
    ] = None
    date: Annotated[str | None, text("The day or month of calls that carry no time.", "DAY")] = None
    ledger: Ledger = None
    tz: Annotated[str | None, text("Where days begin. Default: UTC, or the invoice's own.", "ZONE")] = None
    as_of: Annotated[str | None, text("The clock, for relative periods. Default: now.", "TIME")] = None
    max_incomplete: Annotated[
        Decimal,
        number("Share of calls and lines that may be unpriced or rejected without exit 3.", "PERCENT"),
    ] = Decimal(0)


@dataclass
class Selection(Reading):
    month: Annotated[str | None, text("2026-12, this, last, today, yesterday or 7d.", "PERIOD")] = None
    since: Annotated[str | None, text("The first day.", "DAY")] = None
    until: Annotated[str | None, text("The last day, included.", "DAY")] = None
    where: Annotated[
        list[str] | None,
        text("Only calls with this value; != excludes. Repeat a key for any of several.", "KEY=VALUE"),
    ] = None


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each field of a group as an option, and hand the command the group."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    keyword = inspect.Parameter.KEYWORD_ONLY
    flat = [each.replace(kind=keyword) for each in own if each.name not in groups]
    flat += [
        inspect.Parameter(field.name, keyword, default=field.default, annotation=field.type)
        for group in groups.values()
        for field in fields(group)
    ]

    @wraps(command)
    def wrapper(**given: Any) -> None:
        made = {
            name: group(**{f.name: given.pop(f.name) for f in fields(group)})
            for name, group in groups.items()
        }
        command(**given, **made)

    wrapper.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in flat}
    return wrapper


def dimensions(by: list[str] | None, default: str = "") -> list[str]:
    names = (name.strip() for each in by or () for name in each.split(","))
    return list(dict.fromkeys(filter(None, names))) or [default] * bool(default)


def pairs(option: str, given: list[str] | None) -> Iterator[tuple[str, str]]:
    for each in given or ():
        name, sign, value = each.encode(errors="replace").decode().partition("=")
        if not sign or not name.strip():
            raise LlmbillError(f"{option}: {each!r} is not a pair. Write it as NAME=VALUE.")
        yield name.strip(), value


def protect(out: Path | None, *inputs: str | Path | None) -> None:
    """A slip in --out must not cost a log, a bill or a ledger."""
    if out and out.is_file():
        with out.open("rb") as file:
            is_ledger = file.read(12)[8:] == b"DUCK"
        is_input = any(each and Path(each).is_file() and out.samefile(each) for each in inputs)
        if is_ledger or is_input or out.suffix.lower() in (".jsonl", ".ndjson", ".gz", ".zst", ".yaml"):
            what = "the ledger" if is_ledger else "an input"
            raise LlmbillError(f"--out {out}: this is {what}, so it is left as it is. Name another file.")


@contextmanager
def session(
    logs: list[str] | None, options: Reading, out: Path | None, *inputs: Path | None
) -> Iterator["Session"]:
    """`inputs` are the files other than logs that the command reads."""
    from llmbill.cli.progress import progress_bar
    from llmbill.session import Session

    given: dict[str, Any] = vars(options) | {"prices": options.prices or (), "where": {}}
    for name in ("map", "set"):
        given[name] = dict(pairs(f"--{name}", given[name]))
    for name, value in pairs("--where", getattr(options, "where", None)):
        given["where"].setdefault(name, []).append(value)
    if logs == ["-"] and sys.stdin is None:
        raise LlmbillError("Standard input is closed. Pipe the logs in, or name their files.")
    protect(out, *(logs or ()), *inputs, options.config, *given["prices"])
    with progress_bar() as progress:
        yield Session(
            logs=logs or (), not_logs=[path for path in (out, *inputs) if path], progress=progress, **given
        )
