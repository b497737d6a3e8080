"""The parts of an HTML page that needs no other file. Every plain string that they are given is escaped."""

import base64
import html
import re
from collections.abc import Iterable, Mapping

from voxfuse.report.tables import Rows

_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 66rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.9rem; line-height: 1.2; margin-bottom: .3rem }
h2 { font-size: 1.35rem; margin: 2.6rem 0 .8rem; padding-bottom: .2rem; border-bottom: 1px solid #ccc }
h3 { font-size: 1.05rem; margin: 1.7rem 0 .3rem }
p, ul, dl, .notice { max-width: 48rem }
p { margin: .6rem 0 }
a { color: #005a8f }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; font-size: .9rem; margin-top: 1.4rem }
.note, figcaption { color: #555; font-size: .9rem }
.notice { background: #fff7e0; border-left: 4px solid #e69f00; padding: .3rem 1rem; margin: 1rem 0;
          box-sizing: border-box }
.scroll { overflow-x: auto; margin: .7rem 0 }
table { border-collapse: collapse; font-size: .92rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #e3e3e3; text-align: left; vertical-align: top }
th { border-bottom-color: #888; vertical-align: bottom; line-height: 1.25 }
th:first-child, td:first-child { padding-left: 0 }
.number { text-align: right }
td.number, td.short, td.short code { white-space: nowrap }
td.long { min-width: 15rem; overflow-wrap: anywhere }
code { font: .85rem/1.4 ui-monospace, monospace; overflow-wrap: anywhere; white-space: pre-wrap }
dl { display: grid; grid-template-columns: 11rem minmax(0, 1fr); gap: .45rem 1rem }
dt { font-weight: 600 } dd { margin: 0 }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1.2rem;
           margin-top: 1.5rem }
figure { margin: 0 } img { width: 100% }
@media screen and (max-width: 40rem) {
  body { margin-top: 1rem } h1 { font-size: 1.5rem } table { font-size: .85rem } th, td { padding: .3rem .45rem }
  dl { display: block } dd { margin-bottom: .6rem }
  /* A shadow at the edge, for as long as more of the table lies beyond it. */
  .scroll { background: linear-gradient(to left, #fff 1rem, #fff0) right / 2rem 100% no-repeat local,
                        linear-gradient(to left, #0003, #0000) right / .7rem 100% no-repeat }
}
@page { margin: 16mm }
@media print {
  html { font-size: 10pt } body { font-size: 1rem; margin: 0; padding: 0; max-width: none } nav { display: none }
  p, ul, dl, .notice { max-width: none } .scroll { overflow: visible } th, td { padding: .2rem .45rem }
  .figures { grid-template-columns: 1fr 1fr } td.long { min-width: 9rem }
  h2, h3, p:has(+ .scroll) { break-after: avoid } tr, figure, dd, .notice { break-inside: avoid }
}
"""
# Even text that slipped past the escaping could neither run nor fetch anything.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_NUMBER = re.compile(r"([-+]?[\d.,]+(e[-+]\d+)?|to|of|[%() <>~])*")
_TAG = re.compile("<[^>]*>")
_SHORT = 32  # Characters. A longer cell may be broken anywhere, as a path must be.


class Html(str):
    """Markup, which is not escaped again."""


def join(parts: Iterable[object], separator: str = "") -> Html:
    """The separator is markup."""
    return Html(separator.join(part if isinstance(part, Html) else html.escape(str(part)) for part in parts))


def tag(name: str, *children: object, **attributes: str) -> Html:
    """An attribute's name may end in an underscore, as `class_` must."""
    pairs = "".join(f' {key.rstrip("_")}="{html.escape(value)}"' for key, value in attributes.items())
    return Html(f"<{name}{pairs}>{join(children)}</{name}>")


def paragraph(*children: object) -> Html:
    return tag("p", *children)


def note(*children: object) -> Html:
    return tag("p", *children, class_="note")


def notice(*paragraphs: object) -> Html:
    """A box for what the reader must not miss."""
    return tag("div", *map(paragraph, paragraphs), class_="notice")


def lines(parts: Iterable[object]) -> Html:
    return join(parts, "<br>")


def code(text: str) -> Html:
    return tag("code", text)


def definitions(terms: Mapping[str, object]) -> Html:
    return tag("dl", *(join([tag("dt", term), tag("dd", meaning)]) for term, meaning in terms.items()))


def _column_kind(cells: Iterable[object]) -> str:
    texts = [text for cell in cells for text in (_TAG.split(cell) if isinstance(cell, Html) else [str(cell)])]
    if all(len(text) < 1.5 * _SHORT and _NUMBER.fullmatch(text) for text in texts):
        return "number"
    return "short" if max(map(len, texts)) <= _SHORT else "long"


def table(rows: Rows, labels: int = 1) -> Html:
    """The first row is the header. Numbers align right, except in the first `labels` columns, which hold names."""
    header, *body = rows
    kinds = [_column_kind(row[column] for row in body) for column in range(len(header))]
    kinds[:labels] = [kind.replace("number", "short") for kind in kinds[:labels]]

    def line(row: Iterable[object], name: str) -> Html:
        return tag("tr", *(tag(name, cell, class_=kind) for cell, kind in zip(row, kinds, strict=True)))

    whole = tag("table", tag("thead", line(header, "th")), tag("tbody", join((line(row, "td") for row in body), "\n")))
    return tag("div", whole, class_="scroll", tabindex="0")


def figures(pngs: Mapping[str, bytes]) -> Html:
    """Pictures side by side, by their captions."""

    def figure(caption: str, png: bytes) -> Html:
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        return tag("figure", Html(f'<img alt="{html.escape(caption)}" src="{source}">'), tag("figcaption", caption))

    return tag("div", *(figure(*each) for each in pngs.items()), class_="figures")


def _anchor(heading: str) -> str:
    return re.sub(r"\W+", "-", heading.lower())


def section(heading: str, *children: object) -> Html:
    return tag("section", join([tag("h2", heading), *children], "\n"), id=_anchor(heading))


def contents(headings: Iterable[str]) -> Html:
    """Links to the sections of these headings."""
    return tag("nav", *(tag("a", heading, href=f"#{_anchor(heading)}") for heading in headings))


def document(title: str, *children: object) -> Html:
    head = Html(
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><style>{_STYLE}</style>'
    )
    return join([head, tag("title", title), tag("h1", title), *children, Html("</html>")], "\n")
