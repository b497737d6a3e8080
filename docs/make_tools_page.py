#!/usr/bin/env python3
"""Write docs/tools.md from each tool's --help. With an argument, write there instead."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main(output: Path) -> None:
    helps = {
        tool.name: subprocess.run(
            [sys.executable, tool, "--help"], capture_output=True, check=True, encoding="utf-8"
        ).stdout
        for tool in sorted((ROOT / "bin").iterdir())
        if tool.is_file()
    }
    lines = ["# Tools", "", "This page is each tool's `--help`, as `docs/make_tools_page.py` collects it.", ""]
    lines += [
        "| Tool | Job |",
        "|---|---|",
        *(f"| [`{name}`](#{name}) | {text.splitlines()[0]} |" for name, text in helps.items()),
    ]
    lines += [f"\n## {name}\n\n```text\n{text}```" for name, text in helps.items()]
    output.write_text("\n".join(lines) + "\n", "utf-8")


main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs/tools.md")
