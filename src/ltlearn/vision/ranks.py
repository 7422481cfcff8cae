"""What the processes of one run must agree on. With a single process, each of these does nothing."""

from typing import Any

from torch import Tensor, distributed, nn


def are_several() -> bool:
    return distributed.is_available() and distributed.is_initialized() and distributed.get_world_size() > 1


def is_first() -> bool:
    return not are_several() or distributed.get_rank() == 0


def of_first[Value](value: Value) -> Value:
    """The first process's value. Every process must call this, and waits for the first."""
    held: list[Any] = [value]
    if are_several():
        distributed.broadcast_object_list(held)
    return held[0]


def of_all(value: Tensor) -> list[Tensor]:
    if not are_several():
        return [value]
    distributed.all_gather(values := [value.clone() for _ in range(distributed.get_world_size())], value)
    return values


def mean_over_ranks(value: Tensor) -> Tensor:
    if not are_several():
        return value
    distributed.all_reduce(total := value.detach().clone())
    return total / distributed.get_world_size()


def share_buffers(module: nn.Module) -> None:
    """Each process has moved batch norm's statistics with its own images."""
    for buffer in module.buffers() if are_several() else ():
        distributed.broadcast(buffer, 0)
