"""Names come from logs, so they must stay plain text."""

import csv
import io
import json

import pytest
from plants import opus
from support import run, write

# Each name, as a terminal and as Markdown show it.
NAMES = {
    "<script>": ("<script>", "&lt;script&gt;"),
    "=1+1": ("=1+1", "=1+1"),
    "[/bold]": ("[/bold]", r"\[/bold\]"),
    "a|b": ("a|b", r"a\|b"),
    "\x1b[31m": (r"\x1b[31m", r"\\x1b\[31m"),
    "'{cost}?": ("'{cost}?", "'{cost}?"),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("command", ["explain", "savings", "estimate"])
def test_names_stay_text(command, name):
    write("log.jsonl", opus(write=10_000, id=name, tenant=name))
    write("own.yaml", {"provider": "acme", "models": {name: {"input": 2, "output": 8}}})
    arguments = {
        "explain": [name, "log.jsonl"],
        "savings": ["log.jsonl", "--by", "tenant"],
        "estimate": ["--model", name, "--input", 100, "--prices", "own.yaml"],
    }[command]
    texts = {
        form: run(command, *arguments, "--format", form).stdout
        for form in ("table", "markdown", "csv", "json")
    }
    plain, marked = NAMES[name]
    assert not any("\x1b" in text for text in texts.values())
    assert plain in texts["table"]
    assert marked in texts["markdown"]
    assert "<script" not in texts["markdown"]
    assert json.dumps(name) in texts["json"]
    cells = [cell for row in csv.reader(io.StringIO(texts["csv"])) for cell in row]
    assert "'" * name.startswith("=") + plain in cells
    assert not any(cell.startswith("=") for cell in cells)
