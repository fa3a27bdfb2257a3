from llmbill.cli.main import run

run()
