"""The report's figures."""
# Debian 12's matplotlib has no type annotations.
# mypy: disable-error-code="import"

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .analysis import GOAL_RATIO, Row, mean_ratio
from .cases import Case, size_text
from .summary import Summary
from .tables import digits, duration

SUBJECT_COLOUR, FLOOR_COLOUR = ("#d62728", "black")
PEER_COLOURS = ("#1f77b4", "#2ca02c", "#9467bd", "#ff7f0e", "#17becf", "#8c564b", "#e377c2",
                "#bcbd22", "#7f7f7f")
MARKERS = "s^vDP<X>*"
MIN_SIZES = 4


def _style(summary: Summary, peer: str) -> dict[str, object]:
    if peer == summary.subject.name:
        return {"color": SUBJECT_COLOUR, "marker": "o", "zorder": 3, "label": peer}
    index = [other.name for other in summary.results.peers if other != summary.subject].index(peer)
    return {"color": PEER_COLOURS[index % len(PEER_COLOURS)], "label": peer, "alpha": 0.8,
            "marker": MARKERS[index % len(MARKERS)], "markersize": 4, "linewidth": 1}


def _contestants(summary: Summary, placement: str) -> list[str]:
    wanted = {summary.subject.name, *(rival.name for rival in summary.rows[0].rivals)}
    return [name for name in summary.peers_in(placement) if name in wanted]


def _time_label(ns: float, _position: int) -> str:
    return duration(ns).replace(".00", "").replace(".0", "")


def _case_list(rows: Sequence[Row], title: str) -> tuple[Figure, Axes]:
    """An empty chart with a line for each case, and a band for each group."""
    figure = Figure(figsize=(10, 1.8 + 0.17 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), title=title)
    axes.set_yticks(range(len(rows)), [str(row.case) for row in rows], fontsize=7)
    axes.tick_params(labeltop=len(rows) > 30)
    axes.grid(axis="x", alpha=0.4)
    for index, group in enumerate(dict.fromkeys(row.group for row in rows)):
        lines = [line for line, row in enumerate(rows) if row.group == group]
        axes.axhspan(lines[0] - 0.5, lines[-1] + 0.5, color="black", alpha=0.05 * (index % 2), lw=0)
        axes.text(1.01, median(lines), group, transform=axes.get_yaxis_transform(), va="center",
                  fontsize=8)
    return figure, axes


def _mark_ratios(axes: Axes) -> None:
    axes.axvline(1, color="black", linewidth=0.8)
    axes.axvline(GOAL_RATIO, color="black", linewidth=0.8, linestyle=":")
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())


def _groups(summary: Summary) -> Figure:
    groups = list(dict.fromkeys(row.group for row in summary.scored))
    figure = Figure(figsize=(8, 1.4 + 0.45 * len(groups)), layout="constrained")
    axes = figure.subplots()
    axes.use_sticky_edges = False
    axes.set(xscale="log", ylim=(len(groups) - 0.5, -0.5), xmargin=0.1,
             title=f"{summary.subject.name}: speed over the best peer (geometric means)")
    axes.set_yticks(range(len(groups)), groups)
    height = 0.8 / len(summary.placements)
    means = [mean_ratio((row for row in summary.scored if row.group == group), lambda row: row.best)
             for group in groups]
    for index, placement in enumerate(summary.placements):
        ratios = {line - 0.4 + (index + 0.5) * height: mean.by_placement[placement]
                  for line, mean in enumerate(means) if mean and placement in mean.by_placement}
        bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], height, left=1,
                         label=placement)
        axes.bar_label(bars, [digits(ratio) for ratio in ratios.values()], padding=2, fontsize=8)
    _mark_ratios(axes)
    axes.legend()
    return figure


def _ratios(summary: Summary, placement: str, rows: Sequence[Row]) -> Figure:
    figure, axes = _case_list(rows, f"{summary.subject.name} on {placement}: speed over the best "
                                    "peer of each case (median and quartiles)")
    for line, row in enumerate(rows):
        if ratio := row.ratio:
            colour = "#d62728" if row.lost else "#2ca02c" if ratio.low > 1 else "#999999"
            axes.barh(line, ratio.value - 1, left=1, color=colour, height=0.7)
            axes.plot([ratio.low, ratio.high], [line, line], color="black", linewidth=0.8)
    _mark_ratios(axes)
    return figure


def _times(summary: Summary, placement: str, rows: Sequence[Row]) -> Figure:
    figure, axes = _case_list(rows, f"Time for one operation on {placement} (left is faster)")
    for peer in _contestants(summary, placement):
        points = [(median(found.ns), line) for line, row in enumerate(rows)
                  if (found := row.timed(peer))]
        if points:
            axes.plot(*zip(*points), linestyle="", **_style(summary, peer))
    floors = [(median(row.floor.ns), line) for line, row in enumerate(rows) if row.floor]
    if floors:
        axes.plot(*zip(*floors), "|", color=FLOOR_COLOUR, label="floor", zorder=4)
    axes.xaxis.set_major_formatter(_time_label)
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    axes.legend(loc="upper right", fontsize=8)
    return figure


def _size_series(rows: Sequence[Row]) -> dict[str, list[Row]]:
    series = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.case.size):
        series[str(row.case).rpartition("/")[0]].append(row)
    return {name: found for name, found in sorted(series.items()) if len(found) >= MIN_SIZES}


def _rate(case: Case, ns: Sequence[float]) -> tuple[int, float]:
    return case.size, case.size / median(ns)


def _sizes(summary: Summary, placement: str, series: dict[str, list[Row]]) -> Figure:
    columns = min(3, len(series))
    lines = -(-len(series) // columns)
    figure = Figure(figsize=(4.2 * columns, 3.6 * lines), layout="constrained")
    figure.suptitle(f"Throughput by size on {placement} (higher is faster)")
    for index, (name, rows) in enumerate(series.items(), 1):
        axes = figure.add_subplot(lines, columns, index)
        for peer in _contestants(summary, placement):
            points = [_rate(row.case, found.ns) for row in rows
                      if (found := row.timed(peer))]
            if points:
                axes.plot(*zip(*points), **_style(summary, peer))
        floors = [_rate(row.case, row.floor.ns) for row in rows if row.floor]
        if floors:
            axes.plot(*zip(*floors), "--", color=FLOOR_COLOUR, linewidth=1, label="floor")
        axes.set(title=name, xlabel="bytes", ylabel="GB/s", yscale="log")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(lambda size, _: size_text(max(1, round(size))))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.4)
        axes.legend(fontsize=7)
    return figure


def figures(summary: Summary) -> Iterator[tuple[str, Figure]]:
    """Yields each figure with its name."""
    if any(row.ratio for row in summary.scored):
        yield "groups", _groups(summary)
    for placement in summary.placements:
        rows = [row for row in summary.scored if row.placement == placement]
        if any(row.ratio for row in rows):
            yield f"ratios {placement}", _ratios(summary, placement, rows)
            yield f"times {placement}", _times(summary, placement, rows)
        if series := _size_series(rows):
            yield f"sizes {placement}", _sizes(summary, placement, series)
