"""Tables as LaTeX and CSV. A user's text stays text in both."""

import csv
import io
import re
from collections.abc import Iterable

from gecrank.report.blocks import Cell, Column, Table

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        # After a row's end, a bracket or a star would be read as an argument.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "±": r"$\pm$",
        "²": "$^2$",
        "†": r"$^\dagger$",
        "λ": r"$\lambda$",
        "×": r"$\times$",
        "…": r"\ldots{}",
        **dict.fromkeys(map(chr, [*range(32), 127]), " "),
    }
)
_LIGATURES = re.compile(r"([-',])(?=\1)")
LONG_TEXT = 40  # characters, past which a LaTeX column wraps
LONG_TABLE = 60  # rows, past which a LaTeX table breaks over pages
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def escape_latex(text: str) -> str:
    return _LIGATURES.sub(r"\1{}", text.translate(_LATEX))


def to_latex(table: Table) -> str:
    longest = [max(map(len, texts)) for texts in zip(*_texts(table), strict=True)]
    wrapped = sum(length > LONG_TEXT for length in longest)
    kinds = "".join(
        rf"p{{{0.7 / wrapped:.2f}\linewidth}}" if length > LONG_TEXT else "rl"[column.is_text]
        for column, length in zip(table.columns, longest, strict=True)
    )
    words = " ".join([f"{table.title}.", table.caption, *table.notes])
    caption = rf"\caption{{{escape_latex(words.strip())}}}\label{{tab:{table.name}}}"
    head, body = [r"\toprule", *_head(table), r"\midrule"], [*_body(table), r"\bottomrule"]
    if len(table.rows) > LONG_TABLE:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            rf"{{\scriptsize\begin{{longtable}}{{{kinds}}}",
            *(caption + r" \\", *head, r"\endfirsthead", *head, r"\endhead", *body),
            r"\end{longtable}}",
        ]
    else:
        lines = [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table*}\centering\small",
            r"\resizebox*{!}{\ifdim\totalheight>.85\textheight.85\textheight\else\totalheight\fi}{%",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(rf"\begin{{tabular}}{{{kinds}}}", *head, *body, r"\end{tabular}}}"),
            *(caption, r"\end{table*}"),
        ]
    return "\n".join(lines) + "\n"


def _texts(table: Table) -> list[list[str]]:
    return [[""] * len(table.columns), *([cell.text for cell in row.cells] for row in table.rows)]


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _head(table: Table) -> Iterable[str]:
    if groups := table.groups:
        yield _line(rf"\multicolumn{{{n}}}{{c}}{{{escape_latex(name)}}}" for name, n in groups)
        last = 0
        for name, width in groups:
            last += width
            if name:
                yield rf"\cmidrule(lr){{{last - width + 1}-{last}}}"
    yield _line(escape_latex(column.name) for column in table.columns)


def _body(table: Table) -> Iterable[str]:
    for place, row in enumerate(table.rows):
        if place and row.style == "first":
            yield r"\addlinespace"
        yield _line(_latex_cell(cell, row.style == "published") for cell in row.cells)


def _latex_cell(cell: Cell, is_published: bool) -> str:
    text = escape_latex(cell.text + cell.mark)
    if text and (is_published or cell.style == "best"):
        text = rf"\text{'it' if is_published else 'bf'}{{{text}}}"
    return text + (rf" {{\tiny {escape_latex(cell.detail)}}}" if cell.detail else "")


def to_csv(table: Table) -> str:
    """One header line. A cell's small print and its mark get columns of their own."""
    columns: list[list[str]] = []
    for place, column in enumerate(table.columns):
        cells = [row.cells[place] for row in table.rows]
        columns.append([_heading(column), *map(_csv_cell, cells)])
        for name in dict.fromkeys(name for cell in cells for name in cell.parts):
            parts = (_digits(cell.parts[name]) if name in cell.parts else "" for cell in cells)
            columns.append([_heading(column, name), *parts])
        if any(cell.mark for cell in cells):
            columns.append([_heading(column, "note"), *(cell.mark for cell in cells)])
    stream = io.StringIO()
    csv.writer(stream).writerows(zip(*columns, strict=True))
    # Without the byte-order mark, Excel misreads every letter outside ASCII.
    return "\ufeff" + stream.getvalue()


def _heading(column: Column, suffix: str = "") -> str:
    return _inert(" ".join(filter(None, [column.group, column.name, suffix])))


def _csv_cell(cell: Cell) -> str:
    return _inert(cell.text) if cell.number is None else _digits(cell.number)


def _digits(number: float) -> str:
    return f"{number:z.6f}".rstrip("0").removesuffix(".")


def _inert(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from reading text as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_STARTS) else text
