"""The variability table over all programs, as text and as a page whose cells form a heat map."""
import html
import math
import os
from pathlib import Path
from urllib.parse import quote

from study.rows import CONFIGURATIONS, Cell, Row, cells

STYLE = Path(__file__).resolve().parents[2] / "plots" / "report.css"
LEGEND = ("Each cell gives the largest relative error, and the number of values that differ in any run. "
          "0 means that no compared value differs.")


def printable(text: str) -> str:
    """Control characters, and bytes that are not UTF-8, are spelled out."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


class Footnotes:
    """Numbers each caveat where it first appears."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def marks(self, cell: Cell) -> str:
        numbers = [self.numbers.setdefault(printable(each), len(self.numbers) + 1) for each in cell["caveats"]]
        return ",".join(map(str, sorted(numbers)))


def figure(cell: Cell) -> str:
    state: str = cell["state"]
    if state in ("drifts", "diverges") and cell["values_differing"]:
        error = "inf" if cell["max_rel_error"] > 1e308 else f"{cell['max_rel_error']:.1e}"
        return f"{error}, {cell['values_differing']:,}" + (" (diverges)" if state == "diverges" else "")
    return "0" if state == "reproducible" else state


def text_line(name: str, texts: list[str], width: int) -> str:
    return f"{printable(name):{width}}" + "".join(f"  {each:>20}" for each in texts)


def text_row(row: Row, footnotes: Footnotes, width: int) -> str:
    texts = [figure(each) + (f" [{footnotes.marks(each)}]" if each["caveats"] else "") for each in cells(row)]
    return text_line(row["program"], texts, width)


def shade(error: float) -> str:
    """One hue, darker for each digit lost between 1e-16 and 1."""
    share = min(1.0, max(0.0, 1 + math.log10(max(error, 1e-16)) / 16))
    return f"background:hsl(24 85% {94 - 58 * share:.0f}%);color:{'white' if share > 0.72 else 'black'}"


def html_cell(cell: Cell, footnotes: Footnotes) -> str:
    style = {"drifts": shade(cell["max_rel_error"] or 1), "diverges": shade(1), "fails": shade(1)}.get(cell["state"], "")
    marks = f"<sup> [{footnotes.marks(cell)}]</sup>" if cell["caveats"] else ""
    return f'<td style="{style}" title="{html.escape(printable(cell["detail"] or ""))}">{figure(cell)}{marks}</td>'


def html_row(row: Row, footnotes: Footnotes) -> str:
    name = html.escape(printable(row["program"]))
    link = f'<a href="{quote(os.fsencode(row["report"]))}">{name}</a>' if row["report"] else name
    figures = "".join(html_cell(each, footnotes) for each in cells(row))
    return f'<tr><th>{link}</th><td>{row["backend"]}</td><td>{row["runs"]}</td>{figures}</tr>\n'


def page(rows: list[Row]) -> str:
    footnotes = Footnotes()
    headings = "".join(f"<th>{number} {name}</th>" for number, name in enumerate(CONFIGURATIONS, 1))
    body = "".join(html_row(row, footnotes) for row in rows)
    scale = " ".join(f'<span style="{shade(10.0 ** power)};padding:2px 8px">1e{power}</span>' for power in range(-16, 1, 4))
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>riffle: variability</title>
<style>{STYLE.read_text()}td{{padding-left:12px;padding-right:8px}}</style></head><body>
<h2>Variability of {len(rows)} program{"" if len(rows) == 1 else "s"}</h2>
<table><thead><tr><th class="left">program</th><th>backend</th><th>runs</th>{headings}</tr></thead>
{body}</table>
<p class="note">{LEGEND} Each name links to that program's own report.</p>
<p>{scale}</p>
<ol class="note">{"".join(f"<li>{html.escape(each)}</li>" for each in footnotes.numbers)}</ol></body></html>
"""
