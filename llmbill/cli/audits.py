"""The commands that add up calls. Each imports what it needs when it runs, so that `--help` is quick."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated

from typer import Option

from llmbill.cli.options import By, Logs, Selection, amount, dimensions, number, session, text
from llmbill.cli.output import GateOutput, ReportOutput, finish
from llmbill.errors import LlmbillError


def report(
    selection: Selection,
    output: ReportOutput,
    logs: Logs = None,
    by: By = None,
    compare: Annotated[bool, Option("--compare", help="Show the change from the previous period.")] = False,
) -> None:
    """Cost and metrics by any dimensions.

    Example:
      llmbill report logs/ --by tenant,feature --month 2026-12
    """
    from llmbill.audit.overview import overview
    from llmbill.audit.report import report

    with session(logs, selection, output.out) as asked, asked.priced(latest_month=compare) as priced:
        result = report(priced, dimensions(by, "model"), with_previous=compare)
        result.overview = overview([priced]) if output.form == "html" else None
    finish(result, output)


def budget(
    selection: Selection,
    output: GateOutput,
    logs: Logs = None,
    most: Annotated[
        Decimal | None,
        Option("--max", parser=amount, metavar="AMOUNT", help="The cap. Default: the config's rules."),
    ] = None,
    by: By = None,
    baseline: Annotated[Path | None, text("A report saved as JSON, to measure growth from.", "FILE")] = None,
    max_increase: Annotated[
        Decimal | None, number("How far the total and the cost per task may pass the baseline.", "PERCENT")
    ] = None,
) -> None:
    """Fail on an overrun.

    On the ledger, the period is its latest month unless you name one.

    Example:
      llmbill budget logs/ --max 500
    """
    from llmbill.audit.baseline import read_baseline
    from llmbill.audit.budget import budget
    from llmbill.config.budget import Rule

    if (baseline is None) != (max_increase is None):
        raise LlmbillError("--baseline and --max-increase go together. Give both.")
    if by and most is None:
        raise LlmbillError("--by needs --max. A rule in the config has its own `by`.")
    with session(logs, selection, output.out, baseline) as asked:
        rules = asked.settings.budgets if most is None else (Rule(max_cost=most, by=tuple(dimensions(by))),)
        saved = (
            read_baseline(baseline, max_increase or Decimal(0), asked.scope.currency) if baseline else None
        )
        if not rules and not saved:
            raise LlmbillError(
                "There is no budget. Give --max or --baseline, or add `budgets` to llmbill.yaml."
            )
        with asked.priced(latest_month=not logs) as priced:
            result = budget(priced, rules, saved)
    finish(result, output)
