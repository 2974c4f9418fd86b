"""The optimizers of a plan. Each group keeps its full rate as `peak`, for the schedule to scale."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim import SGD, Adam, Optimizer

from vision_core.models.network import Network
from vision_core.training.plan import Plan
from vision_core.training.tuning import BETAS_BESIDE_MUON, DENSE_SHARE, MUON_MOMENTUM, NORM_BIAS_SHARE

# A pretrained network forgets what it knows at anything near the rate of its new head.
BACKBONE_SHARE = 0.003


def make_optimizers(network: Network, plan: Plan) -> list[Optimizer]:
    rate = plan.learning_rate
    trained = [parameter for parameter in network.layers.parameters() if parameter.requires_grad]
    if plan.optimizer != "muon":
        backbone = list(network.encoder.parameters())
        groups = [{"params": trained, "peak": rate}, {"params": backbone, "peak": rate * BACKBONE_SHARE}]
        if plan.optimizer == "adam":
            return [Adam(groups, weight_decay=plan.weight_decay, fused=True)]
        return [SGD(groups, momentum=plan.momentum, weight_decay=plan.weight_decay, fused=True)]

    filters = [parameter for parameter in trained if parameter.ndim == 4]
    biases = [module.bias for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
    taken = {*filters, *biases}
    groups = [
        {"params": biases, "peak": rate * NORM_BIAS_SHARE},
        {
            "params": [parameter for parameter in trained if parameter not in taken],
            "peak": rate * DENSE_SHARE,
        },
    ]
    return [
        Muon(filters, rate, getattr(torch, plan.hardware.precision)),
        Adam(groups, betas=BETAS_BESIDE_MUON, fused=True),
    ]


def set_rates(optimizer: Optimizer, share: float) -> None:
    for group in optimizer.param_groups:
        if isinstance(group["lr"], Tensor):  # in place, for a CUDA graph to see
            group["lr"].fill_(group["peak"] * share)
        else:
            group["lr"] = group["peak"] * share


class Muon(Optimizer):
    """Nesterov momentum whose update is made orthogonal, for filters that a normalisation follows.

    torch's Muon takes no filters, and both it and timm's insist on bfloat16, which most CPUs only emulate.
    """

    def __init__(self, filters: Iterable[Tensor], rate: float, precision: torch.dtype) -> None:
        super().__init__(filters, {"lr": rate, "peak": rate})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                matrix, gradient = _as_matrix(weight), _as_matrix(weight.grad)
                state = self.state[weight]
                if not state:
                    state["velocity"] = torch.zeros_like(matrix)
                velocity = state["velocity"].mul_(MUON_MOMENTUM).add_(gradient)
                update = _orthogonalise(gradient.add(velocity, alpha=MUON_MOMENTUM), self.precision)
                # The normalisation ignores the filters' length; holding it fixed gives the rate a meaning.
                matrix.mul_(len(matrix) ** 0.5 / matrix.norm()).sub_(update.float().mul_(group["lr"]))


def _as_matrix(filters: Tensor) -> Tensor:
    """A view of channels-last filters with one row each."""
    return filters.permute(0, 2, 3, 1).view(len(filters), -1)


def _orthogonalise(matrix: Tensor, precision: torch.dtype) -> Tensor:
    """Three Newton-Schulz steps, which push the singular values towards 1."""
    matrix = (matrix / (matrix.norm() + 1e-7)).to(precision)
    for _ in range(3):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
