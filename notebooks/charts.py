"""The notebooks' pictures."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from pyspark.sql import Row

BLUE = "#0072b2"
GREY = "#c5ccd3"
LEVELS = ("manifests", "files", "row_groups", "pages")


def compare(seconds: Mapping[str, float], megabytes: Mapping[str, float]) -> None:
    """Time and bytes of each format, side by side."""
    figure = plt.figure(figsize=(9, 2), layout="constrained")
    for place, (title, values) in enumerate({"Seconds": seconds, "Megabytes fetched": megabytes}.items()):
        axes = figure.add_subplot(1, 2, place + 1, title=title)
        colours = [BLUE if name == "iceberg-fast" else GREY for name in values]
        axes.bar_label(axes.barh(list(values), list(values.values()), color=colours), fmt="%.2f", padding=3)
        axes.margins(x=0.2)
        axes.invert_yaxis()
    plt.show()


def funnel(scan: Row) -> None:
    """What one row of iceberg_fast_scans() read, of all that reached each level."""
    counts = scan.asDict()
    levels = {
        level.replace("_", " "): (
            counts[f"{level}_read"],
            sum(count for name, count in counts.items() if name.startswith(f"{level}_skipped")),
        )
        for level in LEVELS
    }
    levels["rows"] = (scan.rows_decoded, max(0, scan.file_rows - scan.rows_decoded))
    figure = plt.figure(figsize=(9, 2.4), layout="constrained")
    title = f"Read (blue) and skipped (grey): {scan.bytes_fetched / 1e6:.2f} MB fetched"
    axes = figure.add_subplot(title=title, xticks=[], xlim=(0, 1.3), frame_on=False)
    for place, (level, (read, skipped)) in enumerate(levels.items()):
        axes.barh(level, 1, color=GREY)
        axes.barh(level, read / max(1, read + skipped), color=BLUE)
        axes.text(1.02, place, f"{read:,} of {read + skipped:,}", va="center")
    axes.invert_yaxis()
    plt.show()


def gains(title: str, ranking: Sequence[Row]) -> None:
    """Rows of a name, its seconds, and how many of them are avoidable."""
    figure = plt.figure(figsize=(9, 1.1 + 0.35 * len(ranking)), layout="constrained")
    axes = figure.add_subplot(title=f"{title}: seconds in scans (grey), and avoidable (blue)")
    for row in ranking:
        label = f"{row.avoidable:,.1f} of {row.seconds:,.1f}"
        axes.bar_label(axes.barh(row.name, row.seconds, color=GREY), [label], padding=3)
        axes.barh(row.name, row.avoidable, color=BLUE)
    axes.margins(x=0.2)
    axes.invert_yaxis()
    plt.show()
