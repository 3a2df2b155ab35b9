"""The look that every figure shares."""

import io
import textwrap
import zlib
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from l2d_bench.cli import one_line
from l2d_bench.experiment.ownership import write_derived
from l2d_bench.experiment.results import Run

Drawn = tuple[Figure, list[dict[str, Any]]]  # a figure, and the rows of its CSV

# The Okabe-Ito palette and Paul Tol's colours. Markers differ too.
STYLES = {
    "rs": ("#D55E00", "o"),
    "ce": ("#0072B2", "s"),
    "ova": ("#009E73", "^"),
    "moe": ("#CC79A7", "v"),
    "triage": ("#E69F00", "D"),
    "selective": ("#56B4E9", "P"),
    "confidence": ("#332288", "X"),
    "milp": ("#882255", "p"),
    "conformal": ("#999933", "<"),
    "asm": ("#44AA99", ">"),
    "auto": ("#000000", "*"),
    "chow": ("#117733", "d"),
    "posthoc": ("#AA4499", "h"),
    "twostage": ("#CC6677", "8"),
    "deccaf": ("#004488", "s"),
    "kerrigan": ("#997700", "v"),
    "best_person": ("#EE7733", "D"),
    "random_person": ("#999999", "P"),
}
OTHER_STYLES = [("#555555", "h"), ("#663333", "d"), ("#225555", "8"), ("#666633", "H")]
DASHES: list[Any] = ["-", "--", "-.", ":"]
GREY = "#666666"
MOST_LINES = 8  # that a reader can follow in one panel
TRUETYPE = 42  # publishers refuse Matplotlib's default, Type 3 fonts


def looks(methods: dict[str, list[Run]]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each method. Dashes and hollow markers tell its configs apart."""
    found = {}
    seen: list[str] = []
    for label in sorted(methods):
        name = methods[label][0].method.name
        other = OTHER_STYLES[zlib.crc32(name.encode()) % len(OTHER_STYLES)]
        colour, marker = STYLES.get(name, other)
        variant = seen.count(colour)
        seen.append(colour)
        found[label] = {
            "color": colour,
            "marker": marker,
            "markersize": 11 if marker == "*" else 6.5,
            "markerfacecolor": "white" if variant % 2 else colour,
            "linestyle": DASHES[variant % len(DASHES)],
        }
    return found


def literal(text: str, width: int = 95) -> str:
    """Wrapped, and with no dollar sign read as mathematics."""
    return textwrap.fill(one_line(text), width).replace("$", r"\$")


def new_figure(
    title: str,
    caption: str,
    rows: int = 1,
    columns: int = 1,
    row_height: float = 3.4,
    width_ratios: list[float] | None = None,
) -> tuple[Figure, list[Axes]]:
    width = 7.6 if columns == 1 else 5.5 * columns
    figure = Figure((width, 1.4 + row_height * rows), layout="constrained")
    figure.suptitle(literal(title, int(width * 9.5)), fontweight="bold")
    figure.supxlabel(literal(caption, int(width * 14.5)), fontsize=8, color="#555555")
    axes = list(figure.subplots(rows, columns, squeeze=False, width_ratios=width_ratios).flat)
    for axis in axes:
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25)
    return figure, axes


def legend_beside(axis: Axes, *others: Axes) -> None:
    """Of the lines in this panel and in the `others`."""
    handles: dict[str, Any] = {}
    for panel in (*others, axis):
        lines, labels = panel.get_legend_handles_labels()
        handles |= dict(zip(labels, lines, strict=True))
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    axis.legend(list(handles.values()), list(handles), frameon=False, fontsize=9, **place)


def keep_to_percent(axis: Axes) -> None:
    """The interval from two or three seeds can reach far beyond what is possible."""
    if axis.get_ylabel().endswith("(%)") and axis.get_yscale() == "linear":
        bottom, top = axis.get_ylim()
        axis.set_ylim(max(bottom, -1), min(top, 101))


def rendered(figure: Figure, extension: str, titles: bool = True) -> bytes:
    """Without `titles`, the title and caption are left to the paper. Panels keep their names."""
    if not titles:
        figure.suptitle("")
        figure.supxlabel("")
    image, metadata = io.BytesIO(), {"CreationDate": None} if extension == "pdf" else {}
    with matplotlib.rc_context({"pdf.fonttype": TRUETYPE}):
        figure.savefig(image, format=extension, dpi=130, metadata=metadata)
    figure.set_layout_engine("none")  # laid out once, for every format
    return image.getvalue()


def save_figure(figure: Figure, stem: Path, titles: bool, recipe: str = "") -> list[Path]:
    return [
        write_derived(Path(f"{stem}.{extension}"), rendered(figure, extension, titles), recipe)
        for extension in ("png", "pdf")
    ]
