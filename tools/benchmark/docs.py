"""Puts results into the manual."""

from pathlib import Path


def write(page: Path, batch: int, tables: str, chart: str) -> None:
    """Writes the section for `batch`, and saves its chart."""
    image = page.with_name(f"{page.stem}-batch{batch}.svg")
    image.write_text(chart)
    figure = f"![remx against the faster peer at batch {batch}]({image.name})"
    write_section(page, f"batch={batch}", f"{figure}\n\n{tables}")


def write_section(page: Path, name: str, contents: str) -> None:
    """Replaces the section that is marked with `name`, or adds it at the end."""
    begin, end = f"<!-- bench {name} -->", f"<!-- /bench {name} -->"
    text = page.read_text() if page.exists() else ""
    if begin not in text:
        text += f"\n{begin}{end}\n"
    before, after = text[: text.index(begin)], text[text.index(end) :]
    page.write_text(f"{before}{begin}\n{contents}{after}")
