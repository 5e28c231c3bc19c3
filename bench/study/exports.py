"""The table as CSV and as LaTeX."""
import csv
import io
import re

from study.report import LEGEND, Footnotes, figure, printable
from study.rows import CONFIGURATIONS, Cell, Row, cells

FIGURES = ("runs", "failures", "distinct", "values", "values_differing", "max_rel_error", "max_abs_error", "digits")
# The hyphen and the quotes would form ligatures, and a bracket or a star would belong to the \\ before it.
LATEX_SIGNS = str.maketrans({
    **{sign: "\\" + sign for sign in "#$%&_{}"}, **{sign: "{" + sign + "}" for sign in "[]*'"}, "-": "-{}",
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}",
})


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a text that starts like a formula. An apostrophe keeps it text."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(tuple("=+-@")) else text


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("program", "backend", "configuration", "state", *FIGURES, "detail", "caveats"))
    for row in rows:
        for cell in cells(row):
            figures = ["" if cell["verdict"] == "untested" else cell[name] for name in FIGURES]
            writer.writerow((spreadsheet_text(row["program"]), row["backend"], cell["name"], cell["state"], *figures,
                             spreadsheet_text(cell["detail"] or ""), spreadsheet_text(" | ".join(cell["caveats"]))))
    return text.getvalue()


def latex_cell(cell: Cell, footnotes: Footnotes) -> str:
    """The marks have brackets, so that none is read as an exponent."""
    text = re.sub(r"(\d\.\d)e([-+]\d+)", lambda found: rf"${found[1]} \times 10^{{{int(found[2])}}}$", figure(cell))
    return text + (rf"\textsuperscript{{[{footnotes.marks(cell)}]}}" if cell["caveats"] else "")


def as_latex(rows: list[Row]) -> str:
    """A fragment for \\input, which needs no package."""
    footnotes = Footnotes()
    lines = [r"\begin{tabular}{llrrrrr}", r"\hline", " & ".join(("program", "backend", "runs", *CONFIGURATIONS)) + r" \\",
             r"\hline"]
    for row in rows:
        texts = [printable(row["program"]).translate(LATEX_SIGNS), row["backend"], str(row["runs"])]
        lines.append(" & ".join(texts + [latex_cell(each, footnotes) for each in cells(row)]) + r" \\")
    lines += [r"\hline", r"\end{tabular}", "", r"{\footnotesize\raggedright " + LEGEND + r"\par"]
    lines += [rf"{{[{number}]}} {text.translate(LATEX_SIGNS)}\par" for text, number in footnotes.numbers.items()]
    return "\n".join(lines) + "\n}\n"
