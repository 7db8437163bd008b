"""What a table leaves open, as a question at a terminal, or else as a whole command for each choice."""

import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import click
from click.core import ParameterSource

from hhv_trainer.tables.questions import AmbiguousError, Asker, Choice
from hhv_trainer.text.progress import paused


def with_commands(question: AmbiguousError) -> dict[str, Any]:
    choices = [
        {"meaning": item.meaning, "command": _whole_command(item.keywords)} for item in question.choices
    ]
    return {"error": question.text(_whole_command), "choices": choices}


def terminal_asker(as_json: bool) -> Asker | None:
    is_watched = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    return _ask if is_watched and not as_json else None


@paused()
def _ask(question: AmbiguousError) -> Choice | None:
    click.echo(question.problem, err=True)
    for number, choice in enumerate(question.choices, 1):
        click.echo(f"  {number}. {choice.meaning[0].upper()}{choice.meaning[1:]}", err=True)
    click.echo("  0. None of these", err=True)
    try:
        number = click.prompt("Which is it", type=click.IntRange(0, len(question.choices)), err=True)
    except click.Abort:
        return None
    if not number:
        return None
    choice = question.choices[number - 1]
    click.echo(f"Reading it as: {_whole_command(choice.keywords)}", err=True)
    if not click.get_current_context().params.get("save_profile"):
        click.echo("--save-profile lab.toml keeps such answers for the next file.", err=True)
    return choice


def _whole_command(keywords: Mapping[str, Any]) -> str:
    context = click.get_current_context()
    words = ["hhv", context.info_name or ""]
    for parameter in context.command.params:
        name = parameter.name or ""
        if name in keywords or context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            words += _words(parameter, keywords.get(name, context.params[name]))
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _words(parameter: click.Parameter, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    items = list(value) if isinstance(value, tuple | list) else [] if value is None else [value]
    if not isinstance(parameter, click.Option):
        yield from map(str, items)
    elif parameter.is_flag:
        yield from parameter.opts[-1:] if value else parameter.secondary_opts[-1:]
    else:
        texts = [("yes" if item else "no") if isinstance(item, bool) else str(item) for item in items]
        for text in texts if parameter.multiple or not texts else [",".join(texts)]:
            yield from (parameter.opts[-1], text)
