"""The `hhv` command. Each subcommand is a module of this package, imported only when it runs."""

import importlib
import inspect
import io
import sys

import click

# The summaries live here so that `hhv --help` imports none of the commands.
COMMANDS = {
    "demo": "Train, export, build, flash and verify on a virtual Uno.",
    "train": "Fit, tune and test a model on a lab's table.",
    "predict": "Add heating values to a table of analyses.",
    "check": "Hold a model against new calorimeter results.",
    "study": "Run one paper's whole procedure on a table.",
    "info": "Print a model's card.",
    "export": "Write a model as dependency-free C.",
    "build": "Build a firmware image.",
    "flash": "Build, upload and verify firmware.",
    "verify": "Check that a device gives the model's answers.",
    "sim": "Run a virtual board.",
    "log": "Download a meter's stored readings.",
    "offset": "Show or set a meter's site offset.",
    "doctor": "Try the toolchains and virtual boards, and list the ports.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{cmd_name}"), cmd_name)
        command.help = f"{COMMANDS[cmd_name]}\n\n{inspect.cleandoc(command.help or '')}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hhvkit")
def main() -> None:
    """Heating values from fuel analyses: train a model, compile it to C, flash a board, verify it."""
    # On Windows, redirected output gets a code page that lacks the letters of many tables and units.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")
