"""The device, and torch's settings while a run lasts. Whatever the host had set is put back."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from marbles_envs import InputError

from .ranks import local_rank


def find_device(name: str) -> torch.device:
    """The device that `--device` names. Under `torchrun`, a plain "cuda" is the process's own GPU."""
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", local_rank())
        torch.zeros(1, dtype=torch.float32, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f'device "{name}" cannot be used here ({cause}). Use --device cpu') from None
    return device


@contextmanager
def own_torch_settings(device_name: str) -> Iterator[None]:
    """torch's defaults, on one thread, and with random streams that are put back."""
    device = find_device(device_name)
    with ExitStack() as stack:
        # Our threads take a shard of games each, which scales far better than torch's own on matrices this small.
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        if torch.get_default_device().type != "cpu":  # only then, since it slows every operation
            stack.enter_context(torch.device("cpu"))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for kind in {"cpu", device.type}:
            stack.enter_context(torch.autocast(kind, enabled=False))
        stack.enter_context(torch.random.fork_rng(devices=[device] if device.type == "cuda" else []))
        try:
            yield
        except RuntimeError as error:
            if isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error):
                raise MemoryError from error
            raise


def seed_cpu(seed: int) -> None:
    """`torch.manual_seed` would also seed every GPU of the host's."""
    torch.default_generator.manual_seed(seed)
