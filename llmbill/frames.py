"""Audits as DataFrames. The keywords are the command line's options, and money stays Decimal."""

import warnings
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas
from msgspec import to_builtins

from llmbill.audit import report as reporting
from llmbill.audit.coverage import heading
from llmbill.audit.holdings import Exported
from llmbill.audit.results import Covered, Lazy
from llmbill.errors import IncompleteWarning
from llmbill.ledger.export import as_arrow
from llmbill.render.formats import view_of
from llmbill.render.views.common import gaps
from llmbill.session import Session

Paths = str | Path | Sequence[str | Path]


def report(logs: Paths = (), *, by: str | Sequence[str] = "model", **options: Any) -> pandas.DataFrame:
    """One row for each group. Without `logs`, it reads the ledger."""
    with _session(logs, options).priced() as priced:
        return _frame(reporting.report(priced, by.split(",") if isinstance(by, str) else by))


def reconcile(
    logs: Paths = (),
    *,
    invoice: Paths,
    threshold: Decimal | int | str = 5,
    min_amount: Decimal | int | str = 1,
    **options: Any,
) -> pandas.DataFrame:
    """One row for each line. The verdict and the causes are in `attrs`."""
    layout = {name: options.pop(name, None) for name in ("columns", "date_order", "decimal")}
    files = _listed(invoice)
    session = _session(logs, options | {"not_logs": list(map(Path, files))})
    with session.audit(files, layout, Decimal(str(threshold)), Decimal(str(min_amount))) as audit:
        return _frame(audit.result)


def ingest(logs: Paths, **options: Any) -> pandas.DataFrame:
    """Add calls to the ledger. One row of counts."""
    return _frame(_session(logs, options).ingest())


def priced_calls(logs: Paths = (), **options: Any) -> pandas.DataFrame:
    """The rows of `export`. An unpriced call has None for its cost."""
    with _session(logs, options).priced() as priced:
        frame = as_arrow(priced).to_pandas(integer_object_nulls=True).astype({"thinking_tokens": "Int64"})
        return _frame(Exported(**heading(priced)), frame)


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _session(logs: Paths, options: dict[str, Any]) -> Session:
    options["prices"] = _listed(options.get("prices", ()))
    return Session(logs=_listed(logs), **options)


def _frame(result: Covered, frame: pandas.DataFrame | None = None) -> pandas.DataFrame:
    """`attrs` has the rest of the result, with the JSON's names."""
    if frame is None:
        header, rows = view_of(result).records(result)
        frame = pandas.DataFrame(list(rows), columns=list(header))
    fields = {
        name: value
        for name in result.__struct_fields__
        if not isinstance(value := getattr(result, name), Lazy)
    }
    frame.attrs = dict(to_builtins(fields, builtin_types=[Decimal]))
    if not result.coverage.tolerated and (missing := gaps(result.coverage) or result.outcome == "incomplete"):
        detail = missing if isinstance(missing, list) else result.notes or ["No calls are in scope."]
        warnings.warn("The result is incomplete. " + " ".join(detail), IncompleteWarning, stacklevel=3)
    return frame
