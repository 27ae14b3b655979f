"""The paper's losses and its merging of scores, each for many pairs at once."""

import torch
from torch import Tensor
from torch.nn import functional


def norm_invariant_loss(
    first: Tensor, second: Tensor, same_quality: Tensor, margin: float
) -> Tensor:
    """Equation 2: equal quality wants equal norms, and unequal quality a gap of `margin`."""
    gap = (first.norm(dim=-1) - second.norm(dim=-1)).abs()
    return torch.where(same_quality, gap, (margin - gap).clamp(min=0))


def angular_shift_loss(
    first: Tensor, second: Tensor, same_content: Tensor, margin: float
) -> Tensor:
    """Equation 3: one prompt wants one direction, and two prompts a cosine below `margin`."""
    cosine = functional.cosine_similarity(first, second, dim=-1)
    return torch.where(same_content, 1 - cosine, (cosine - margin).clamp(min=0))


def scoring_loss(predicted: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Equation 5, as a weighted sum for each member of the ensemble."""
    return (weight * (predicted - target).square()).sum(-1)


def merged_score(pre_score: Tensor, pseudo_score: Tensor, alpha: float) -> Tensor:
    """Equation 6: a counterfactual's target."""
    return alpha * pre_score + (1 - alpha) * pseudo_score
