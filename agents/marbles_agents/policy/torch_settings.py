"""Using torch in another's program: its settings must not change a policy, and we leave them as they were."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

# Whoever changes a setting of the whole process holds this until it is put back, so that no other thread takes the
# changed value for the program's own. A fork waits for it too.
_PROCESS_SETTINGS = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_PROCESS_SETTINGS.acquire,
        after_in_parent=_PROCESS_SETTINGS.release,
        after_in_child=_PROCESS_SETTINGS.release,
    )


@contextmanager
def _on_the_cpu_without_autocast() -> Iterator[None]:
    """These two settings belong to the calling thread."""
    with ExitStack() as stack:
        if torch.is_autocast_enabled("cpu"):
            stack.enter_context(torch.autocast("cpu", enabled=False))
        if torch.get_default_device().type != "cpu":  # only then, since it slows every operation
            stack.enter_context(torch.device("cpu"))
        yield


@contextmanager
def _on_one_thread(dtype: torch.dtype) -> Iterator[None]:
    """A forked worker inherits torch's thread pool without its threads, and would wait for them for ever."""
    with _PROCESS_SETTINGS, ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_num_threads(1)
        torch.set_default_dtype(dtype)
        yield


@contextmanager
def for_building() -> Iterator[None]:
    """torch's defaults on one thread, to make, copy or trace a network. Its random stream is put back afterwards."""
    with (
        _on_one_thread(torch.float32),
        _on_the_cpu_without_autocast(),
        torch.inference_mode(False),
        torch.random.fork_rng(devices=[]),
    ):
        yield


@contextmanager
def for_playing(makes_tensors: bool) -> Iterator[None]:
    """The same for a forward pass. The default dtype matters only to a network that `makes_tensors` of its own.

    Threads play side by side if no setting of the process has to change, and otherwise take turns.
    """
    with ExitStack() as stack:
        with _PROCESS_SETTINGS:
            dtype = torch.float32 if makes_tensors else torch.get_default_dtype()
            if torch.get_num_threads() > 1 or torch.get_default_dtype() != dtype:
                stack.enter_context(_on_one_thread(dtype))
        with _on_the_cpu_without_autocast(), torch.inference_mode():
            yield
