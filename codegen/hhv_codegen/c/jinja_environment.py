"""The Jinja environment for C templates."""

from functools import cache

import jinja2

from hhv_codegen import c_literals


@cache
def environment(package: str) -> jinja2.Environment:
    """Renders the files in `package`'s templates folder, with the functions of `c_literals` as filters."""
    result = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    result.filters |= {
        name: getattr(c_literals, name)
        for name in (
            "comment",
            "float_literal",
            "identifier",
            "int32_literal",
            "macro_suffixes",
            "power_of_two_literal",
            "string_literal",
            "uint32_literal",
            "unsigned_type",
        )
    }
    result.globals["zip"] = zip
    return result
