"""From what a user asks for to the calls, prices and scope of an audit. The CLI and the API start here."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from llmbill.audit import holdings
from llmbill.audit.results import counted, some
from llmbill.config import Config, load_config
from llmbill.errors import LlmbillError
from llmbill.ledger.ingest import Progress, ingest
from llmbill.ledger.priced import Priced
from llmbill.ledger.scope import Scope, latest_day
from llmbill.ledger.store import Store, in_memory, open_ledger
from llmbill.money import ZERO, currency_code
from llmbill.periods import moment, month_of, parse_period, parse_time, parse_zone, select_period
from llmbill.pricing.engine import Prices
from llmbill.usage.logfiles import STDIN, find_logs
from llmbill.usage.options import ReadOptions, read_options

if TYPE_CHECKING:
    from llmbill.audit.reconcile import Audit

_NEVER_LOGS = (
    ".csv",
    ".xlsx",
    ".md",
    ".yaml",
    ".yml",
    ".html",
    ".xml",
    ".prom",
    ".duckdb",
    ".wal",
    ".ds_store",
    ".gitkeep",
)


@dataclass(kw_only=True)
class Session:
    """The fields are the command line's options."""

    logs: Sequence[str | Path] = ()
    ledger: str | Path | None = None
    config: str | Path | None = None
    prices: Sequence[str | Path] = ()
    map: Mapping[str, str] = field(default_factory=dict)
    set: Mapping[str, str] = field(default_factory=dict)
    date: str | None = None
    month: str | None = None
    since: str | None = None
    until: str | None = None
    tz: str | None = None
    as_of: str | None = None
    where: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    currency: str = "USD"
    max_incomplete: Decimal = ZERO
    not_logs: Sequence[Path] = ()  # Other files of this run, which may lie in a folder of logs.
    progress: Progress | None = None

    @cached_property
    def settings(self) -> Config:
        return load_config(Path(self.config) if self.config else None)

    @cached_property
    def engine(self) -> Prices:
        return Prices(self.prices, self.settings)

    @cached_property
    def scope(self) -> Scope:
        zone, now = parse_zone(self.tz), parse_time(self.as_of, "--as-of")
        return Scope(
            now=now,
            period=select_period(self.month, self.since, self.until, moment(now, zone).date()),
            zone=zone,
            currency=currency_code(self.currency),
            where=tuple((name, (v,) if isinstance(v, str) else tuple(v)) for name, v in self.where.items()),
            # Logs that someone names belong to the period asked for. A ledger spans many.
            vague="in" if self.logs else "out",
            max_incomplete=Decimal(str(self.max_incomplete)),
        )

    @cached_property
    def read_options(self) -> ReadOptions:
        today = moment(self.scope.now, self.scope.zone).date()
        date = parse_period(self.date, today, "--date") if self.date is not None else None
        return read_options(self.settings.map | dict(self.map), self.set, date)

    def ingest(self) -> holdings.Ingested:
        options, engine = self.read_options, self.engine
        paths, notes = self.files()
        with open_ledger(Path(self.ledger) if self.ledger else None, write=True, create=True) as store:
            store.notes = notes
            return holdings.ingest(store, paths, options, engine, self.scope, self.progress)

    def files(self) -> tuple[list[str], list[str]]:
        """The log files, and a note on those passed over."""
        paths, others = find_logs(self.logs, self.not_logs)
        doubtful = [path for path in others if not path.lower().endswith(_NEVER_LOGS)]
        note = f"Passed over {counted(len(doubtful), 'file')} not named like logs: {some(doubtful)}. Name one to read it."
        return paths, [note] * bool(doubtful)

    @contextmanager
    def store(self) -> Iterator[Store]:
        """The logs if there are any, or else the ledger."""
        _ = self.scope, self.engine  # A bad option is reported before any long reading.
        if not self.logs:
            if self.map or self.set or self.date:
                raise LlmbillError(
                    "--map, --set and --date apply as logs are read. Name the logs, or ingest them again."
                )
            with open_ledger(Path(self.ledger) if self.ledger else None) as store:
                yield store
            return
        paths, notes = self.files()
        with in_memory(some("standard input" if log == STDIN else log for log in self.logs)) as store:
            store.notes = notes
            ingest(store, paths, self.read_options, self.progress)
            yield store

    @contextmanager
    def priced(self, *, latest_month: bool = False) -> Iterator[Priced]:
        """With `latest_month`, that is the period if none was asked for."""
        with self.store() as store:
            scope = self.scope
            if latest_month and not scope.period and (day := latest_day(store, scope)):
                scope = structs.replace(scope, period=month_of(day))
            yield Priced(store, self.engine, scope)

    @contextmanager
    def audit(
        self, invoices: Sequence[str | Path], layout: Mapping[str, Any], *tolerance: Decimal
    ) -> Iterator["Audit"]:
        """`tolerance` is the threshold and the least amount, if they are not the usual ones."""
        from llmbill.audit.invoice import read  # The layouts take a while to load.
        from llmbill.audit.reconcile import Tolerance, reconcile

        invoice = read(invoices, self.engine, layout)
        with self.store() as store:
            yield reconcile(
                invoice, store, self.engine, self.scope, Tolerance(*tolerance), self.tz is not None
            )
