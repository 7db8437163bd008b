"""Synthetic fuels, saved as labs might save them. It shares no word list and no arithmetic with the reader."""

import csv
import random
from dataclasses import dataclass, field

import numpy as np
import xlsxwriter

ELEMENTS = ("C", "H", "N", "O", "S")
# Dry ash-free C, H, N, S and volatiles; then the dry ash and the total moisture.
KINDS = {
    "anthracite": ((91, 94), (2.5, 3.8), (0.8, 1.4), (0.4, 1), (4, 9), (6, 22), (2, 7)),
    "bituminous": ((80, 87), (4.9, 5.6), (1.2, 1.9), (0.5, 3.5), (26, 42), (5, 30), (3, 13)),
    "lignite": ((66, 73), (4.5, 5.3), (0.7, 1.3), (0.4, 2), (47, 56), (5, 22), (26, 50)),
    "wood": ((49, 52.5), (5.8, 6.3), (0.1, 0.5), (0.01, 0.05), (79, 86), (0.3, 3), (7, 52)),
    "straw": ((47, 50.5), (5.7, 6.3), (0.4, 1.5), (0.05, 0.2), (77, 83), (4, 19), (7, 20)),
    "sludge": ((49, 54), (6.8, 7.8), (5, 8), (1, 2.2), (84, 92), (28, 45), (8, 80)),
    "refuse": ((53, 64), (7, 9.3), (0.5, 1.5), (0.1, 0.6), (86, 92), (10, 24), (8, 30)),
}
ORDER = ("TM", "IM", "ash", "VM", "FC", *ELEMENTS, "HHV")
LANGUAGES = {
    "en": "Sample|Total moisture|Inherent moisture|Ash|Volatile matter|Fixed carbon|Carbon|Hydrogen|Nitrogen|"
    "Oxygen|Sulphur|Gross calorific value|as received|air dried|dry basis|dry ash free|Mean|Moisture",
    "short": "ID|TM|IM|Ash|VM|FC|C|H|N|O|S|GCV|ar|adb|db|daf|Average|Moisture content",
    "de": "Probe|Gesamtwassergehalt|Analysenfeuchte|Aschegehalt|Flüchtige Bestandteile|Fixer Kohlenstoff|"
    "Kohlenstoff|Wasserstoff|Stickstoff|Sauerstoff|Schwefel|Brennwert|roh|lufttrocken|wf|waf|Mittelwert|Wassergehalt",
    "fr": "Échantillon|Humidité totale|Humidité résiduelle|Taux de cendres|Matières volatiles|Carbone fixe|Carbone|"
    "Hydrogène|Azote|Oxygène|Soufre|PCS|sur brut|séché à l'air|sur sec|sur pur|Moyenne|Humidité",
    "es": "Muestra|Humedad total|Humedad residual|Cenizas|Materia volátil|Carbono fijo|Carbono|Hidrógeno|Nitrógeno|"
    "Oxígeno|Azufre|Poder calorífico superior|como se recibe|secado al aire|base seca|seco libre de cenizas|"
    "Promedio|Humedad",
    "pt": "Amostra|Umidade total|Umidade residual|Teor de cinzas|Materiais voláteis|Carbono fixo|Carbono|Hidrogênio|"
    "Nitrogênio|Oxigênio|Enxofre|PCS|base úmida|seco ao ar|b.s.|seca e livre de cinzas|Média|Teor de umidade",
    "zh": "样品编号|全水分|内水|灰分|挥发分|固定碳|碳|氢|氮|氧|全硫|高位发热量|"
    "收到基|空干基|干基|干燥无灰基|平均值|水分",
    "id": "Sampel|Kadar air total|Kadar air bawaan|Kadar abu|Zat terbang|Karbon tertambat|Karbon|Hidrogen|Nitrogen|"
    "Oksigen|Belerang|Nilai kalor kotor|ar|adb|basis kering|daf|Rata-rata|Kadar air",
}
BASES = ("ar", "ad", "dry", "daf")
TITLES = {"ar": "as received", "ad": "air dried", "dry": "on a dry basis", "daf": "dry ash free"}
PER_MJ = {"MJ/kg": 1, "kJ/kg": 1000, "kcal/kg": 238.846, "Btu/lb": 429.923}


@dataclass
class Drawn:
    path: object
    options: dict
    # "right", "missing" or "wrong": what is said of the bases and the unit.
    labels: str
    # Each sample's analysis, dry and in per cent, and its moistures.
    truth: dict
    # The analyses that the file has, and the bases that they are really on.
    bases: dict
    # The facts that an oracle needs to say whether any evidence could have shown a wrong label.
    facts: dict = field(default_factory=dict)


def fuels(draw, rows):
    kind = draw.choice(list(KINDS))
    centre = [draw.uniform(*span) for span in KINDS[kind]]
    C, H, N, S, VM, ash, TM = (
        np.clip([draw.gauss(middle, (high - low) / 5) for _ in range(rows)], low, high)
        for middle, (low, high) in zip(centre, KINDS[kind], strict=True)
    )
    C = np.minimum(C, 99 - H - N - S)
    table = {"C": C, "H": H, "N": N, "S": S, "O": 100 - C - H - N - S, "VM": VM, "FC": 100 - VM}
    table = {name: values * (1 - ash / 100) for name, values in table.items()}
    # Boie's formula, which the reader does not use, with an error for the kind and one for each sample.
    heat = 0.3516 * table["C"] + 1.16225 * table["H"] - 0.1109 * table["O"] + 0.0628 * table["N"]
    spread = 0.008 if kind in ("anthracite", "bituminous", "lignite") else 0.02
    error = draw.gauss(0, spread) + np.array([draw.gauss(0, spread) for _ in range(rows)])
    table["HHV"] = (heat + 0.10465 * table["S"]) * (1 + error)
    return kind, table | {"ash": ash, "TM": TM, "IM": np.minimum(TM * draw.uniform(0.25, 0.6), 14)}


def share(truth, basis):
    """A value on the basis over the same value dry."""
    lost = {"ar": truth["TM"], "ad": truth["IM"], "dry": 0 * truth["TM"], "daf": truth["ash"]}[basis]
    return 100 / (100 - lost) if basis == "daf" else 1 - lost / 100


def drawn(seed, folder):
    draw = random.Random(seed)
    rows = draw.choice([1, 1, 2, 3, 5, 8, 20, 40])
    kind, truth = fuels(draw, rows)
    has = draw.choices(["both", "ultimate", "proximate", "CHN", "CHN and proximate"], [5, 2, 2, 1, 1])[0]
    main = draw.choices(BASES, [4, 2, 4, 1])[0]
    bases = {"ultimate": main, "proximate": main, "HHV": main}
    if draw.random() < 0.3:
        bases = {"ultimate": draw.choice(["dry", "daf"]), "proximate": draw.choice(BASES[:3])}
        bases["HHV"] = draw.choice(list(bases.values()))
    bases["ash"] = "dry" if bases["proximate"] == "daf" else bases["proximate"]
    if has in ("ultimate", "CHN") and bases["ultimate"] != "daf":
        bases["ash"] = bases["ultimate"]
    names = ["TM", *(["IM"] if "ad" in bases.values() else []), "ash"]
    names += ["VM", "FC"] * ("both" in has or "proximate" in has)
    names += [*"CHN"] if "CHN" in has else [] if has == "proximate" else ELEMENTS
    names += ["HHV"] * (draw.random() < 0.7)
    group = {
        name: "ultimate" if name in ELEMENTS else "proximate" if name in ("VM", "FC") else name
        for name in names
    }
    bases = {title: basis for title, basis in bases.items() if title in group.values()}

    values = {
        name: truth[name] * (share(truth, bases[group[name]]) if group[name] in bases else 1)
        for name in names
    }
    is_moist = bases.get("ultimate") in ("ar", "ad")
    holds_water = is_moist and draw.random() < 0.35
    if holds_water:
        water = truth["TM" if bases["ultimate"] == "ar" else "IM"]
        values |= {
            name: values[name] + part * water
            for name, part in (("H", 0.1119), ("O", 0.8881))
            if name in values
        }
    if "O" in values and draw.random() < 0.2:  # measured, and not taken by difference
        noise = np.array([draw.gauss(0, 0.4) for _ in range(rows)])
        values["O"] = np.maximum(values["O"] + noise, 0.1)
    digits, unit = draw.choice([1, 2, 2]), draw.choice(list(PER_MJ))
    values = {
        name: column.round(2 if name in "HNS" else digits) for name, column in values.items() if name != "HHV"
    } | (
        {"HHV": (values["HHV"] * PER_MJ[unit]).round(2 if unit == "MJ/kg" else 0)} if "HHV" in values else {}
    )

    labels = draw.choices(["right", "missing", "wrong"], [5, 3, 3])[0]
    said, said_unit, options, title = dict(bases), unit, {}, []
    is_uniform = len({*bases.values()}) == 1
    where = (
        draw.choice(["header", "header", "row", "title", "column"])
        if is_uniform
        else draw.choice(["header", "row"])
    )
    slip = None
    if labels == "wrong":
        slip = draw.choice(["all", "all", "one", "unit" if "HHV" in names else "all"])
        if slip == "unit":
            said_unit = draw.choice([other for other in PER_MJ if other != unit])
        elif slip == "one" or not is_uniform:
            slip, where = (
                draw.choice([name for name in bases if name != "ash"]),
                draw.choice(["header", "row"]),
            )
            said[slip] = draw.choice([other for other in ("ar", "dry", "daf") if other != bases[slip]])
        else:
            said = dict.fromkeys(
                bases, draw.choice([other for other in ("ar", "dry") if other != bases["ash"]])
            )
            where = draw.choice([where, "option"])
    elif labels == "missing":
        where, said_unit = (
            draw.choice([None, None, "option" if is_uniform else None, "some"]),
            draw.choice([unit, None]),
        )
        if where == "some":
            del said[draw.choice(list(said))]
    if where == "option":
        options["basis"] = said["ash"]
    if where == "title":
        title = [[f"Fuel analyses, all results {TITLES[said['ash']]}"], []]
    elif draw.random() < 0.3:
        title = [
            [
                draw.choice(
                    ["Certificate of analysis", "Coal samples as received on 3 May", "Prüfbericht 2291"]
                )
            ]
        ]
    if labels == "right" and title and where != "title" and "received" in title[0][0]:
        title = [["Certificate of analysis"]]

    language = draw.choice(list(LANGUAGES))
    sample, *words, mean, plain_moisture = LANGUAGES[language].split("|")
    word = dict(zip((*ORDER, *BASES), words, strict=True))
    if "IM" not in names and draw.random() < 0.5:
        word["TM"] = plain_moisture
    form = draw.choices(["per cent", "fractions", "some fractions", "cells", "some cells"], [12, 2, 2, 1, 1])[
        0
    ]
    shares = [name for name in names if name != "HHV"]
    scaled = {"per cent": [], "fractions": shares, "cells": shares}.get(form)
    if scaled is None:
        scaled = draw.choice([["TM", "IM"], ["TM", "IM", "ash"]])
    says_fraction = labels == "right" and "fractions" in form
    percent_sign = draw.random() < 0.7
    twice = [name for name in ("C", "HHV") if name in names] if draw.random() < 0.15 else []

    header, under, columns, marked = [sample], [""], [[f"K-{at + 11}" for at in range(rows)]], []
    for name in names:
        basis = word[said[group[name]]] if where in ("header", "row", "some") and group[name] in said else ""
        sign = (
            "fraction"
            if says_fraction and name in scaled
            else "%" * (percent_sign and not (name in scaled and "fractions" in form))
        )
        details = ", ".join(filter(None, [said_unit if name == "HHV" else sign, basis]))
        text = word[name]
        if name == "H" and is_moist and "O" not in names and labels != "missing":
            text += " (incl. moisture)" if holds_water else " (excl. moisture)"
        for mark, step in [(" 1", -1), (" 2", 1)] if name in twice else [("", 0)]:
            column = values[name] + step * (0.1 if name == "C" else 0.03 if unit == "MJ/kg" else 10)
            if name in scaled:
                marked.append(len(columns))
                column = column / 100
            header.append(f"{text}{mark}" + (f" ({details})" if details and where != "row" else ""))
            under.append(details)
            columns.append(column.round(6).tolist())
    body = [list(row) for row in zip(*columns, strict=True)]
    if rows > 2 and draw.random() < 0.3:
        body += [
            [mean, *np.mean(columns[1:], axis=1).round(4)],
            ["SD", *np.std(columns[1:], axis=1).round(4)],
        ]
    if where == "column":
        header, body = [*header, "Basis"], [[*row, word[said["ash"]]] for row in body]
    top = [*title, header, *([under] if where == "row" else [])]
    path = folder / ("lab.xlsx" if "cells" in form else "lab.csv")
    if "cells" in form:
        _workbook(path, top, body, marked, draw if form == "some cells" else None)
    else:
        _text(path, top, body, language, draw)
    facts = {"kind": kind, "has": has, "where": where, "slip": slip, "said": said, "form": form, "rows": rows}
    return Drawn(path, options, labels, truth, bases, facts | {"names": names, "water": holds_water})


def _workbook(path, top, body, marked, draw):
    with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
        sheet, percent = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        for at, row in enumerate([*top, *body]):
            sheet.write_row(at, 0, row)
            for column in marked if at >= len(top) else ():
                if draw and draw.random() < 0.5:
                    sheet.write(at, column, round(row[column] * 100, 6))
                else:
                    sheet.write(at, column, row[column], percent)


def _text(path, top, body, language, draw):
    has_commas = language in ("de", "fr", "es", "pt", "id") and draw.random() < 0.7
    old = {"zh": "gbk"}.get(language, "cp1252")
    if language == "zh":
        top = [row for row in top if not row or row[0].isascii() or len(row) > 1]
    with path.open("w", newline="", encoding=draw.choice(["utf-8", "utf-8-sig", old])) as file:
        cells = [[cell if isinstance(cell, str) else f"{cell:g}" for cell in row] for row in body]
        if has_commas:
            cells = [[cell.replace(".", ",") if cell[0].isdigit() else cell for cell in row] for row in cells]
        csv.writer(file, delimiter=";" if has_commas else ",").writerows([*top, *cells])
