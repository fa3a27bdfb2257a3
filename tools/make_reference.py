"""Write docs/commands.md from the commands' own help."""

from pathlib import Path

from typer.main import get_command
from typer.testing import CliRunner

from llmbill.cli.main import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"


def paths(command, path=()):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from paths(inner, (*path, name))


def reference():
    parts = ["# Commands\n\nWritten from `--help` by `make docs`.\n"]
    for path in paths(get_command(app)):
        text = CliRunner().invoke(app, [*path, "--help"], prog_name="llmbill", terminal_width=110).stdout
        parts.append(f"## {' '.join(('llmbill', *path))}\n\n```text\n{text}```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
