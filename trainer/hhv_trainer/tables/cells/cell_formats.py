"""What a workbook holds beside its values: per-cent formats, formulas never calculated, and hidden rows.

calamine, which reads the values, reports none of these. openpyxl gives hidden rows only after building an
object for every cell, so the XML is streamed here, and only if its bytes show something to find.
"""

import io
import re
import zipfile
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from hhv_codegen.errors import InputError

Cell = tuple[int, int]

# The numbers of the built-in formats 0% and 0.00%.
_PERCENT_FORMATS = ("9", "10")
_ZERO_OR_NO_RESULT = re.compile(rb"(?:f>|f [^<>]*/>)\s*(?:<(?:\w+:)?v(?:>0?<|\s*/>)|</(?:\w+:)?c>)")


@dataclass(frozen=True)
class CellFormats:
    """Rows and columns count from 0."""

    percent: list[Cell] = field(default_factory=list)
    uncalculated: list[Cell] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)


def read_formats(source: str, content: bytes, sheet: str) -> CellFormats:
    if not content.startswith(b"PK"):
        return _of_xls(source, content, sheet)
    archive = zipfile.ZipFile(io.BytesIO(content))
    try:
        if "content.xml" in archive.namelist():
            return _of_ods(archive.read("content.xml"), sheet)
        return _of_xlsx(archive, sheet) if "xl/workbook.xml" in archive.namelist() else CellFormats()
    except (KeyError, ValueError, SyntaxError, expat.ExpatError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read the cell formats of {source}: {error}.") from error


def _is_percent(code: str) -> bool:
    """A sign in quotes or after a backslash is only printed, and multiplies nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def _of_xlsx(archive: zipfile.ZipFile, sheet: str) -> CellFormats:
    def elements(part: str, path: str) -> list[dict[str, str]]:
        found = ElementTree.fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []
        return [{name.rpartition("}")[2]: value for name, value in item.items()} for item in found]

    links = {link["Id"]: link["Target"] for link in elements("xl/_rels/workbook.xml.rels", "{*}Relationship")}
    target = {item["name"]: links[item["id"]] for item in elements("xl/workbook.xml", ".//{*}sheet")}[sheet]
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    codes = dict.fromkeys(_PERCENT_FORMATS, "%") | {
        item["numFmtId"]: item["formatCode"] for item in elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    }
    percent_styles = {
        str(index)
        for index, style in enumerate(elements("xl/styles.xml", "{*}cellXfs/{*}xf"))
        if _is_percent(codes.get(style.get("numFmtId", ""), ""))
    }
    found = CellFormats()
    if not (percent_styles or re.search(rb"hidden=.[1t]", xml) or _ZERO_OR_NO_RESULT.search(xml)):
        return found
    results: dict[Cell, str] = {}
    parser, row, column = expat.ParserCreate(), -1, -1

    def keep_result(text: str) -> None:
        results[row, column] += text.strip()

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        tag = tag.rpartition(":")[2]
        parser.CharacterDataHandler = keep_result if tag == "v" and (row, column) in results else None
        if tag == "c":
            column = _column_number(attributes["r"]) if "r" in attributes else column + 1
            if attributes.get("s", "0") in percent_styles:
                found.percent.append((row, column))
            if attributes.get("t") == "str":
                texts.add((row, column))
        elif tag == "row":
            row, column = int(attributes.get("r", row + 2)) - 1, -1
            if attributes.get("hidden") in ("1", "true"):
                found.hidden_rows.append(row)
        elif tag == "f" and (row, column) not in texts:
            results[row, column] = ""

    texts: set[Cell] = set()
    parser.StartElementHandler = start
    parser.Parse(xml, True)
    # A program that cannot calculate stores 0 or nothing, and asks the spreadsheet to do it on opening.
    is_stale = {*results.values()} <= {"", "0"} or any(
        item.get("fullCalcOnLoad") in ("1", "true") for item in elements("xl/workbook.xml", "{*}calcPr")
    )
    found.uncalculated.extend(
        cell for cell, text in results.items() if not text or (is_stale and text == "0")
    )
    return found


def _column_number(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789"):
        number = 26 * number + ord(letter) - 64
    return number - 1


def _of_ods(xml: bytes, sheet: str) -> CellFormats:
    found = CellFormats()
    if not re.search(rb"percentage|visibility=", xml):
        return found
    is_chosen, rows, column = False, range(0), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_chosen, rows, column
        if tag == "table:table":
            is_chosen, rows = attributes.get("table:name") == sheet, range(0)
        elif is_chosen and tag == "table:table-row":
            rows = range(rows.stop, rows.stop + int(attributes.get("table:number-rows-repeated", 1)))
            column = 0
            if attributes.get("table:visibility", "visible") != "visible":
                found.hidden_rows.extend(rows)
        elif is_chosen and tag in ("table:table-cell", "table:covered-table-cell"):
            columns = range(column, column + int(attributes.get("table:number-columns-repeated", 1)))
            column = columns.stop
            if attributes.get("office:value-type") == "percentage":
                found.percent.extend((row, at) for row in rows for at in columns)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(xml, True)
    return found


def _of_xls(source: str, content: bytes, sheet: str) -> CellFormats:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
        )
        cells = book.sheet_by_name(sheet)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise InputError(f"Cannot read the cell formats of {source}: {error}. Save it as xlsx.") from error
    percent_styles = {
        index
        for index, style in enumerate(book.xf_list)
        if _is_percent(book.format_map[style.format_key].format_str or "")
    }
    return CellFormats(
        percent=[
            (row, column)
            for row in range(cells.nrows if percent_styles else 0)
            for column in range(cells.ncols)
            if cells.cell_xf_index(row, column) in percent_styles
        ],
        hidden_rows=[row for row, facts in cells.rowinfo_map.items() if facts.hidden],
    )
