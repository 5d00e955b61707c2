"""What commands print. Users' text is never read as markup or as terminal codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(text: str = "") -> None:
    print(printable(text))


def show_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print formatted cells; the first column is text and the rest are numbers."""
    table = Table(box=None, pad_edge=False)
    lines = [[printable(cell) for cell in line] for line in (header, *rows)]
    # A number that is broken across lines reads as a smaller one, so words stay whole.
    least = [max(map(cell_len, " ".join(cells).split()), default=0) for cells in zip(*lines, strict=True)]
    for position, name in enumerate(lines[0]):
        table.add_column(Text(name), justify="right" if position else "left", min_width=least[position])
    for line in lines[1:]:
        table.add_row(*map(Text, line))
    say(f"\n{title}")
    console = Console(highlight=False)
    console.width = max(console.width, sum(least) + 2 * len(least))
    console.print(table, crop=False)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes the stage's name and the share of the work done."""
    columns = TextColumn("{task.description:<24}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True)) as bar:
        task = bar.add_task("", total=1.0)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)
