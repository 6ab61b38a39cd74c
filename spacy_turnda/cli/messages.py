"""Notes and errors. They go to standard error, which leaves standard output to the data."""

import sys


def show_note(message: str) -> None:
    from tqdm import tqdm

    from ..report.terminal import printable

    # tqdm lifts any progress bar out of the way.
    tqdm.write("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def show_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename:
        show_note(f"Error: {error.filename}: {error.strerror}")
    else:
        show_note(f"Error: {error}")
