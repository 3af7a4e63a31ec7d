"""Markdown for the benchmark's results."""
import statistics
from collections.abc import Iterable, Sequence


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def with_spread(seconds: Sequence[float]) -> str:
    """The median, and half the distance between the quartiles."""
    middle = statistics.median(seconds)
    if len(seconds) < 3:
        return duration(middle)
    low, _, high = statistics.quantiles(seconds, method="inclusive")
    return f"{duration(middle)} ±{(high - low) / 2 / middle:.0%}"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]], notes: Iterable[str] = ()) -> None:
    print(f"\n### {title}\n")
    if rows := list(rows):
        for cells in (header, ["---"] * len(header), *rows):
            print("| " + " | ".join(cells) + " |")
    if notes := list(notes):
        print("\n" * bool(rows) + "\n".join(f"- {note}" for note in notes))
    print(end="", flush=True)
