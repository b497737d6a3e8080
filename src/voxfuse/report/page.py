"""The report as one HTML page that needs no other file."""

import base64
from html import escape

from voxfuse import __version__
from voxfuse.report.summary import Summary
from voxfuse.report.tables import as_html

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd }
.data { background: #fff7e0; border-left: 4px solid #e69f00; padding: .6rem 1rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25rem .9rem; text-align: right; border-bottom: 1px solid #e6e6e6 }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)); gap: 1rem; margin-top: 1.5rem }
figure { margin: 0 } img { width: 100% } figcaption, .note { color: #555; font-size: .9em }
pre { background: #f6f6f6; padding: .6rem; overflow-x: auto }
"""
_HEADINGS = {"eval": "Evaluation", "dev": "Development"}
_CAPTIONS = {
    "det": "DET curves, on normal-deviate axes. Lower left is better.",
    "tippett": "Tippett plot: how strong the evidence is, and how often it points the wrong way.",
    "bayes_error": "Bayes error over priors. The gap between a solid and a dashed curve is the cost of miscalibration.",
}


def _section(summary: Summary, plots: dict[str, bytes]) -> str:
    parts = [
        f"<h2>{_HEADINGS[summary.name]}</h2><p>{escape(summary.caption().partition(': ')[2])}.</p>",
        as_html(summary.table()),
    ]
    if summary.name == "dev" and summary.calibrated:
        parts.append("<p class=note>Fusion and calibration on these trials are cross-validated by speaker.</p>")
    if len(summary.systems) > 1:
        parts.append("<h3>Paired tests</h3><p class=note>A negative difference is a gain.</p>")
        parts.append(as_html(summary.paired_tests()))
    figures = (
        f'<figure><img alt="{_CAPTIONS[kind]}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        f"<figcaption>{_CAPTIONS[kind]}</figcaption></figure>"
        for kind, png in plots.items()
    )
    return "\n".join([*parts, "<div class=plots>", *figures, "</div>"])


def _details(name: str, text: str) -> str:
    return f"<details><summary>{escape(name)}</summary><pre>{escape(text)}</pre></details>"


def page(title: str, data: str, sections: list[tuple[Summary, dict[str, bytes]]], settings: dict[str, str]) -> str:
    scale = "natural-log likelihood ratios" if sections and sections[0][0].calibrated else "not calibrated"
    lead = (
        f"Scores are {scale}. Intervals and p-values come from a bootstrap over people." if sections
        else "The trials have no labels, so there are scores but no error rates."
    )  # fmt: skip
    return "\n".join([
        '<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        f"<h1>{escape(title)}</h1><p class=data><b>Data.</b> {escape(data)}</p><p>{lead}</p>",
        *(_section(*section) for section in sections),
        "<h2>Settings</h2>" * bool(settings),
        *(_details(name, text) for name, text in settings.items()),
        f"<p class=note>Made by voxfuse {__version__}.</p></html>",
    ])  # fmt: skip
