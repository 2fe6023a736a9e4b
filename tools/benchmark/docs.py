"""Puts results into the manual."""

from pathlib import Path


def write(page: Path, batch: int, tables: str, chart: str) -> None:
    """Replaces the marked section for `batch`, or adds it at the end, and saves its chart."""
    image = page.with_name(f"{page.stem}-batch{batch}.svg")
    image.write_text(chart)
    begin, end = f"<!-- bench batch={batch} -->", f"<!-- /bench batch={batch} -->"
    text = page.read_text() if page.exists() else ""
    if begin not in text:
        text += f"\n{begin}{end}\n"
    before, after = text[: text.index(begin)], text[text.index(end) :]
    figure = f"![remx against the faster peer at batch {batch}]({image.name})"
    page.write_text(f"{before}{begin}\n{figure}\n\n{tables}{after}")
