"""Working on rows group by group, without a loop over the groups."""

import torch
from torch import Tensor


def places(groups: Tensor) -> Tensor:
    """(P,) -> (P,): how many earlier rows are in each row's group."""
    in_order, order = groups.sort(stable=True)
    counts = torch.arange(len(groups), device=groups.device) - torch.searchsorted(
        in_order, in_order
    )
    return torch.empty_like(counts).scatter(0, order, counts)


def ranks(groups: Tensor, values: Tensor) -> Tensor:
    """(P,) twice -> (P,): each value's place within its group, from 0 for the largest."""
    order = values.argsort(descending=True, stable=True)
    return torch.empty_like(order).scatter(0, order, places(groups[order]))


def spans(starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor]:
    """Every pair of an i and a j in range(starts[i], ends[i]), as a list of each."""
    counts = ends - starts
    owners = torch.repeat_interleave(counts)
    offsets = (ends - counts.cumsum(0)).index_select(0, owners)
    return owners, offsets.add_(torch.arange(len(owners), device=owners.device))
