"""A lab's answers about its tables, kept in a TOML file for the next one."""

import json
import stat
import tomllib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec

from hhv_codegen.atomic_write import write_text
from hhv_codegen.errors import InputError
from hhv_codegen.output_paths import require_output
from hhv_trainer.tables.options import NO_OPTIONS, TableOptions

_FORMAT = 1


class _Profile(msgspec.Struct, forbid_unknown_fields=True):
    hhvkit_profile: int = _FORMAT
    basis: str | None = None
    columns: tuple[str, ...] = ()
    h_includes_moisture: bool | None = None
    sheet: str | None = None
    unit: str | None = None
    fractions: bool = False
    decimal: str | None = None
    encoding: str | None = None


_KEPT = [field.name for field in fields(TableOptions) if field.name in _Profile.__struct_fields__]


def read_profile(path: str | Path) -> TableOptions:
    try:
        profile = msgspec.convert(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), _Profile)
        if profile.hhvkit_profile != _FORMAT:
            raise InputError("a later release wrote it.")
        return TableOptions(**{name: getattr(profile, name) for name in _KEPT})
    except OSError as error:
        raise InputError(f"Cannot read the profile {path}: {error.strerror}.") from error
    except (ValueError, msgspec.ValidationError, InputError) as error:
        raise InputError(f"Cannot use {path} as a profile: {str(error).rstrip('.')}.") from error


def require_profile_path(path: str | Path | None, *inputs: object) -> None:
    """--force is for a command's own output, so it does not let a profile replace another kind of file."""
    if not path:
        return
    require_output(path, lambda _: None, *inputs, force=True)
    if Path(path).exists():
        try:
            read_profile(path)
        except InputError as error:
            raise InputError(
                f"{path} is not an hhvkit profile, so it was kept. Give another name."
            ) from error
        if not Path(path).stat().st_mode & stat.S_IWUSR:
            raise InputError(f"{path} is read-only, so it was kept. Give another name.")


def with_profile(options: TableOptions) -> TableOptions:
    """The options that were given, and their profile's for the rest."""
    if not options.profile:
        return options
    profile = read_profile(options.profile)
    rest: dict[str, Any] = {
        name: getattr(profile, name) for name in _KEPT if getattr(options, name) is getattr(NO_OPTIONS, name)
    }
    rest["columns"] = (*profile.columns, *options.columns)
    return replace(options, **rest)


def save_profile(path: str | Path, options: TableOptions) -> None:
    given = {
        name: getattr(options, name) for name in _KEPT if getattr(options, name) != getattr(NO_OPTIONS, name)
    }
    # JSON's strings, lists and Booleans are also TOML's.
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in given.items()]
    write_text(path, "\n".join([f"hhvkit_profile = {_FORMAT}", *lines, ""]))
