"""Ranking rows within their groups, without a loop over the groups."""

import torch
from torch import Tensor


def ranks(groups: Tensor, values: Tensor) -> Tensor:
    """(P,) twice -> (P,): each value's place within its group, from 0 for the largest."""
    order = values.argsort(descending=True, stable=True)
    in_order, by_group = groups[order].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device) - torch.searchsorted(
        in_order, in_order
    )
    return torch.empty_like(places).scatter(0, order[by_group], places)
