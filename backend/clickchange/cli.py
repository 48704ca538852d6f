"""The command line. A verb's arguments and options are generated from `Settings`; nothing heavy is imported here."""

import gc
import json
import signal
import sys
from collections.abc import Callable
from inspect import Parameter, Signature
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args, get_origin

import typer

from clickchange.api import call
from clickchange.console import summary_text
from clickchange.ranks import is_leader
from clickchange.settings import Settings, option_name
from clickchange.verbs import VERBS, Verb
from clickchange_training.errors import InputError

_METAVARS = {Path: "PATH", int: "INTEGER", float: "NUMBER", str: "TEXT"}

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def _parameter(name: str, kind: type, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _setting(name: str, verb: Verb) -> Parameter:
    """Values stay text here, so that `Settings` alone checks them and holds the defaults."""
    field = Settings.model_fields[name]
    if name in verb.arguments:
        default, kind = None if name in verb.optional else ..., list[str] if name == "rasters" else str
        return _parameter(name, kind, typer.Argument(default, metavar=name.upper(), help=field.description))
    flags = [option_name(name), *(["-o"] if name == "output" else [])]
    if field.annotation is bool:
        return _parameter(name, bool, typer.Option(False, *flags, help=field.description))
    kinds = get_args(field.annotation) or (field.annotation,)
    metavar = "|".join(kinds) if get_origin(field.annotation) is Literal else _METAVARS.get(kinds[0], "LIST")
    remark = " [required]" if name in verb.required else "" if field.default is None else f" [default: {field.default}]"
    return _parameter(name, str, typer.Option(None, *flags, metavar=metavar, help=f"{field.description}{remark}"))


def _command(name: str, verb: Verb) -> Callable[..., None]:
    def command(as_json: bool, quiet: bool, **fields: Any) -> None:
        summary = call(name, {key: value for key, value in fields.items() if value is not None}, progress=not quiet)
        if is_leader():
            typer.echo(json.dumps(summary.model_dump(), default=str) if as_json else summary_text(summary))

    parameters = [
        *(_setting(field, verb) for field in verb.fields),
        _parameter("as_json", bool, typer.Option(False, "--json", help="Print the summary as JSON.")),
        _parameter("quiet", bool, typer.Option(False, "--quiet", "-q", help="Show no progress.")),
    ]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


for _name, _verb in VERBS.items():
    app.command(_name, help=_verb.help, short_help=_verb.help)(_command(_name, _verb))


@app.command()
def doctor(
    copy_weights: Annotated[
        Path | None, typer.Option(help="Instead, fill this folder with the weights that an offline machine needs.")
    ] = None,
) -> None:
    """Describe this installation and what is wrong with it."""
    if copy_weights is None:
        from clickchange.doctor import diagnose

        typer.echo(diagnose())
        return
    from clickchange.output.staging import writing
    from clickchange_training import weights

    with writing(copy_weights):
        weights.copy_weights(copy_weights)
    typer.echo(f"Wrote the weights to {copy_weights}; on the offline machine, set CLICKCHANGE_WEIGHTS to that folder.")


@app.command()
def worker() -> None:
    """Serve the QGIS plugin: JSON-RPC on standard input and output."""
    from clickchange.worker.server import serve

    serve()


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"clickchange {version('clickchange')}")
        raise typer.Exit


@app.callback()
def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Click a few things that changed between two rasters; get every such change as polygons."""
    if context.invoked_subcommand in VERBS:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C


def main() -> None:
    """Exit with 0 on success, 2 for bad input and 130 when interrupted."""
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # a pipe's code page may lack a letter
    gc.set_threshold(50_000)  # at Python's own, collections add over a second to the import of torch
    try:
        app(prog_name="clickchange")
    except InputError as error:
        typer.echo(error, err=True)
        raise SystemExit(2) from None
