"""The variability table over all programs, as text and as a page whose cells form a heat map."""
import html
import math
from pathlib import Path
from typing import Any

Result = dict[str, Any]
CONFIGURATIONS = ("repeat", "geometry", "schedule", "loop")
STYLE = Path(__file__).resolve().parents[2] / "plots" / "report.css"


def configurations(result: Result) -> list[Result]:
    by_name = {each["name"]: each for each in result["configurations"]}
    return [by_name[name] for name in CONFIGURATIONS]


def cell(config: Result) -> str:
    verdict: str = config["verdict"]
    if verdict in ("drifts", "diverges"):
        return f"{config['max_rel_error']:.1e}, {config['values_differing']:,}" + (
            " (diverges)" if verdict == "diverges" else ""
        )
    return {"reproducible": "0", "untested": "-"}.get(verdict, verdict)


def text_row(name: str, cells: list[str]) -> str:
    return f"{name:24}" + "".join(f"{each:>22}" for each in cells)


def shade(error: float) -> str:
    """One hue, darker for each digit lost between 1e-16 and 1."""
    share = min(1.0, max(0.0, 1 + math.log10(max(error, 1e-16)) / 16))
    return f"background:hsl(24 85% {94 - 58 * share:.0f}%);color:{'white' if share > 0.72 else 'black'}"


def html_row(result: Result, link: str) -> str:
    cells = "".join(
        f'<td style="{"" if each["verdict"] in ("reproducible", "untested") else shade(each["max_rel_error"] or 1)}" '
        f'title="{html.escape(each["detail"] or "")}">{cell(each)}</td>'
        for each in configurations(result)
    )
    return f'<tr><th><a href="{html.escape(link)}">{html.escape(result["program"])}</a></th>{cells}</tr>'


def page(results: list[Result], links: list[str], backend: str, runs: int) -> str:
    headings = "".join(f"<th>{number} {name}</th>" for number, name in enumerate(CONFIGURATIONS, 1))
    legend = " ".join(f'<span style="{shade(10.0 ** power)};padding:2px 8px">1e{power}</span>' for power in range(-16, 1, 4))
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>riffle: variability, {backend}</title>
<style>{STYLE.read_text()}td{{padding-left:12px;padding-right:8px}}</style></head><body>
<h2>Variability of {len(results)} programs: {backend}, {runs} runs a configuration</h2>
<table><thead><tr><th class="left">program</th>{headings}</tr></thead>
{"".join(map(html_row, results, links))}</table>
<p class="note">Each cell gives the largest relative error against the baseline, and the number of values that differ in any
run. 0 is bit-identical, and a dash is not tested. Each name links to that program's own report.</p>
<p>{legend}</p></body></html>
"""
