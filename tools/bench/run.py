"""Time llmbill beside its peers, as whole processes, and print Markdown tables. Needs Linux and npm."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import logs

LLMBILL = Path(sys.executable).with_name("llmbill")
CCUSAGE = "ccusage@20.0.24"
PEER_LINES = 40_000  # The genai-prices loop is slow, so it gets a smaller log of the same kind.


class Run(NamedTuple):
    seconds: float
    mebibytes: float  # Of the largest process.
    output: str


def once(command, env=None, codes=(0,)):
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=errors, env=os.environ | (env or {})
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0), errors.seek(0)
        if process.returncode not in codes:
            sys.exit(f"{command} exited {process.returncode}: {errors.read(2000).decode()}")
        return Run(seconds, usage.ru_maxrss / 1024, out.read(2**20).decode(errors="replace"))


def timed(*command, repeat=None, before=None, **more):
    """The median time and the highest memory of several runs."""
    runs = []
    for _ in range(repeat or options.repeat):
        if before:
            before()
        runs.append(once(command, **more))
    return Run(
        statistics.median(run.seconds for run in runs), max(run.mebibytes for run in runs), runs[0].output
    )


def report(cost, *arguments):
    run = timed(LLMBILL, "report", *arguments, "--format", "json")
    if (found := Decimal(json.loads(run.output)["total"]["cost"])) != cost:
        sys.exit(f"report {arguments} gave {found}, not {cost}")
    return run


def ingest(folder, ledger, repeat=None):
    return timed(
        LLMBILL,
        "ingest",
        folder,
        "--ledger",
        ledger,
        repeat=repeat,
        before=lambda: ledger.unlink(missing_ok=True),
    )


def dataset(name, write, lines, **more):
    """Its folder and its cost. It is written once for a work folder and a seed."""
    folder = work / f"{name}-{lines}-{options.seed}"
    if not (done := folder.with_suffix(".cost")).exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        done.write_text(str(write(folder, options.seed, lines, **more)))
        os.sync()  # Writing back must not run during the timing.
    return folder, Decimal(done.read_text())


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(*titles):
    print()
    row(*titles)
    row("---", *["--:"] * (len(titles) - 1))


def against_ccusage():
    if not (ccusage := work / "node_modules/.bin/ccusage").exists():
        once(["npm", "install", "--prefix", work, "--no-package-lock", CCUSAGE])
    table("Transcripts, 1,000,000 lines", "Seconds", "MiB", "Against ccusage")
    turns = {
        "every line a call": ("assistant",),
        "with user turns and repeats": ("user", "assistant", "assistant"),
    }
    for n, (name, turn) in enumerate(turns.items()):
        folder, cost = dataset(f"transcripts{n}", logs.transcripts, 1_000_000, turn=turn)
        arguments = ("claude", "daily", "--offline", "--json", "--mode", "calculate")
        peer = timed(ccusage, *arguments, env={"CLAUDE_CONFIG_DIR": str(folder)})
        if abs(json.loads(peer.output)["totals"]["totalCost"] / float(cost) - 1) > 1e-6:
            sys.exit("ccusage gave another total, so it did not do the same work")
        ledger = work / "ledger.duckdb"
        runs = {
            f"ccusage, {name}": peer,
            "`report --by day` from the files": report(cost, folder, "--by", "day"),
            "`ingest`": ingest(folder, ledger),
            "`ingest` with nothing new": timed(LLMBILL, "ingest", folder, "--ledger", ledger),
            "`report --by day` from the ledger": report(cost, "--ledger", ledger, "--by", "day"),
        }
        for label, run in runs.items():
            ratio = f"{peer.seconds / run.seconds:.1f}×" * label.startswith("`report")
            row(label, f"{run.seconds:.2f}", f"{run.mebibytes:,.0f}", ratio)


def against_a_loop():
    folder, _ = dataset("mixed", logs.mixed, PEER_LINES)
    peer = timed(sys.executable, Path(__file__).with_name("peer_loop.py"), folder / "part0.jsonl", repeat=1)
    table(
        "Four vendors",
        "Lines",
        "`report`, seconds",
        "MiB",
        "Lines a second",
        "Against the loop",
        "`ingest`, seconds",
    )
    rate = PEER_LINES / peer.seconds
    row(
        "A genai-prices loop",
        f"{PEER_LINES:,}",
        f"{peer.seconds:.2f}",
        f"{peer.mebibytes:,.0f}",
        f"{rate:,.0f}",
        "",
        "",
    )
    shapes = {
        "One file, 1.5 KB lines": (1_000_000, {}),
        "One file, 0.5 KB lines": (1_000_000, {"text": 10}),
        "One file, 20 KB lines": (50_000, {"text": 20_000}),
        "One gzip file, 1.5 KB lines": (1_000_000, {"suffix": ".jsonl.gz"}),
        "10,000 files, 1.5 KB lines": (500_000, {"files": 10_000}),
    }
    for n, (name, (lines, shape)) in enumerate(shapes.items()):
        folder, cost = dataset(f"mixed{n}", logs.mixed, lines, **shape)
        run, stored = report(cost, folder), ingest(folder, work / "ledger.duckdb")
        ratio = f"{lines / run.seconds / rate:.0f}×" * ("1.5" in name)
        figures = f"{run.seconds:.2f}", f"{run.mebibytes:,.0f}", f"{lines / run.seconds:,.0f}"
        row(name, f"{lines:,}", *figures, ratio, f"{stored.seconds:.2f}")


def starting():
    folder, _ = dataset("small", logs.mixed, 100)
    table("Starting", "Seconds", "Yardstick", "Seconds", "Ratio")
    for name, arguments, imports in (
        ("--help", ["--help"], "typer"),
        ("report", ["report", folder], "duckdb, pandas"),
    ):
        own, peer = (
            timed(LLMBILL, *arguments, repeat=15),
            timed(sys.executable, "-c", f"import {imports}", repeat=15),
        )
        label = f"`{name}`" + " on 100 lines" * (name == "report")
        row(
            label,
            f"{own.seconds:.3f}",
            f"`import {imports}`",
            f"{peer.seconds:.3f}",
            f"{own.seconds / peer.seconds:.1f}×",
        )


def scale():
    """Every command on ledgers of 1 and 10 million calls, with a task for every ten."""
    columns = []
    for calls in (1_000_000, 10_000_000):
        folder, cost = dataset("scale", logs.mixed, calls, files=100, text=10, suffix=".jsonl.gz")
        ledger, bill = work / f"scale-{calls}.duckdb", work / "bill.csv"
        bill.write_text(f"month,amount\n2026-12,{cost * Decimal('1.07'):.2f}\n")
        runs = {"ingest": ingest(folder, ledger, repeat=1), "report": report(cost, "--ledger", ledger)}
        api = f"import llmbill; llmbill.report(by='tenant', ledger={str(ledger)!r})"
        runs["llmbill.report(by='tenant')"] = timed(sys.executable, "-c", api, repeat=1)
        for command in COMMANDS:
            arguments = [{"BILL": bill}.get(word, word) for word in command.split()]
            runs[command] = timed(LLMBILL, *arguments, "--ledger", ledger, repeat=1, codes=(0, 1))
        columns.append(runs)
    table("Ledger", "1 million calls, seconds", "10 million", "Ratio", "MiB at 10 million")
    for name, small in columns[0].items():
        large = columns[1][name]
        ratio = f"{large.seconds / small.seconds:.1f}×"
        row(f"`{name}`", f"{small.seconds:.2f}", f"{large.seconds:.2f}", ratio, f"{large.mebibytes:,.0f}")


COMMANDS = [
    "report --by tenant,feature --format markdown",
    "report --by day --compare --format html",
    "report --by task_id",
    "report --by task_id --format json",
    "report --by task_id --format csv",
    "report --by feature --format prometheus",
    "budget --max 500",
    "budget --max 0.5 --by task_id",
    "budget --max 0.5 --by task_id --format junit",
    "reconcile --invoice BILL",
    "chargeback --invoice BILL",
    "chargeback --invoice BILL --by task_id --format csv",
    "explain task-4242",
    "savings",
    "export --format parquet",
    "export --format csv",
    "export --format focus",
    "ledger status",
]
PARTS = {"ccusage": against_ccusage, "loop": against_a_loop, "start": starting, "scale": scale}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--work", type=Path, help="keep the logs here for later runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="llmbill-bench-") as temporary:
        work = (options.work or Path(temporary)).resolve()
        work.mkdir(exist_ok=True)
        os.chdir(work)
        for part in options.parts:
            PARTS[part]()
