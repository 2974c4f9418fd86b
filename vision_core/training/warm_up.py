"""Pay torch's start-up costs before a run's clock starts."""

import torch

from vision_core.training.device import pick_hardware
from vision_core.training.plan import Hardware
from vision_core.training.recipe import DeviceChoice


def warm_up(choice: DeviceChoice = "auto") -> Hardware:
    hardware = pick_hardware(choice)
    # Once it has freed so large a block, glibc keeps each step's memory for the next, and spares the page faults.
    torch.empty(30_000_000, dtype=torch.uint8)
    layer = torch.nn.Conv2d(1, 1, 3).to(hardware.device)
    layer(torch.zeros(1, 1, 8, 8, device=hardware.device)).sum().backward()
    # The first optimizer in a process imports most of torch's compiler.
    torch.optim.Adam(layer.parameters(), fused=True).step()
    return hardware
