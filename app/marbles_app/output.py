"""Standard output holds only results, so that another program can read them."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

_diverted: list[TextIO] = []  # the real standard output, while `results_only` lasts


def emit(text: object = "") -> None:
    """Print a line of a result."""
    print(text, file=_diverted[-1] if _diverted else sys.stdout, flush=True)


def print_json(result: Any) -> None:
    emit(json.dumps(result, allow_nan=False))


@contextmanager
def results_only(until_exit: bool) -> Iterator[None]:
    """Send to standard error all that Python, compiled code and child processes print, except through `emit`.

    A library may keep what it prints in a buffer until the process ends, so a program asks for `until_exit`.
    """
    results = original = sys.stdout
    with ExitStack() as undo:
        if original is sys.__stdout__ and original is not None:  # and not a caller's own stream
            original.flush()
            errors = sys.__stderr__ or undo.enter_context(open(os.devnull, "w"))
            results = open(os.dup(1), "w", encoding=original.encoding, errors=original.errors)  # noqa: SIM115
            undo.callback(_close, results)
            os.dup2(errors.fileno(), 1)
            if not until_exit:
                undo.callback(os.dup2, results.fileno(), 1)
        sys.stdout = sys.stderr
        undo.callback(setattr, sys, "stdout", original)
        _diverted.append(results)
        undo.callback(_diverted.pop)
        yield


def _close(results: TextIO) -> None:
    with suppress(OSError):  # `emit` has raised it already
        results.close()
