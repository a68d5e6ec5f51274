"""The two ways a network learns here: from a loss, or against a discriminator."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .losses import bce


def run(network: nn.Module, x: Tensor) -> Tensor:
    """A forward pass, in bfloat16 where the processor has it."""
    kind = x.device.type
    fast = torch.cuda.is_bf16_supported() if kind == "cuda" else _CPU_HAS_BFLOAT16
    with torch.autocast(kind, torch.bfloat16, enabled=fast):
        out: Tensor = network(x.contiguous(memory_format=torch.channels_last))
    return out.float()


_CPU_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Method(nn.Module):
    """A network with what it takes to train it."""

    network: nn.Module

    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        """Called once the method is on its device."""
        raise NotImplementedError

    def learn(self, x: Tensor, y: Tensor, optimisers: list[torch.optim.Optimizer]) -> float:
        """Take one step on a batch, and return the error that `error` would have given."""
        raise NotImplementedError

    def error(self, x: Tensor, y: Tensor) -> Tensor:
        """What validation measures."""
        raise NotImplementedError

    def predictor(self) -> nn.Module:
        """The network, with outputs from 0 to 1."""
        raise NotImplementedError


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss, inputs=optimiser.param_groups[0]["params"])
    optimiser.step()


class Supervised(Method):
    """Adam on a loss over logits."""

    def __init__(
        self,
        network: nn.Module,
        loss: Callable[[Tensor, Tensor], Tensor],
        rate: float = 1e-3,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__()
        self.network = network
        self.loss = loss
        self.rate = rate
        self.weight_decay = weight_decay

    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        weights = self.network.parameters()
        return [torch.optim.Adam(weights, self.rate, weight_decay=self.weight_decay, fused=True)]

    def learn(self, x: Tensor, y: Tensor, optimisers: list[torch.optim.Optimizer]) -> float:
        loss = self.error(x, y)
        _descend(optimisers[0], loss)
        return loss.item()

    def error(self, x: Tensor, y: Tensor) -> Tensor:
        return self.loss(run(self.network, x), y)

    def predictor(self) -> nn.Module:
        return nn.Sequential(self.network, nn.Sigmoid())


class Adversarial(Method):
    """pix2pix: the conditional GAN loss plus 100 times L1, on pictures scaled to -1 to 1.

    With each picture, the discriminator sees the input's first `shown` channels, or all of them.
    """

    def __init__(
        self,
        generator: nn.Module,
        discriminator: nn.Module,
        loss: Callable[[Tensor, Tensor], Tensor] = nn.functional.l1_loss,
        rate: float = 2e-4,
        loss_weight: float = 100,
        shown: int | None = None,
    ) -> None:
        super().__init__()
        self.network = generator
        self.discriminator = discriminator
        self.loss = loss
        self.rate = rate
        self.loss_weight = loss_weight
        self.shown = shown

    def make_optimisers(self) -> list[torch.optim.Optimizer]:
        return [
            torch.optim.Adam(part.parameters(), self.rate, betas=(0.5, 0.999), fused=True)
            for part in (self.network, self.discriminator)
        ]

    def _judged(self, x: Tensor, picture: Tensor, real: float) -> Tensor:
        logits = run(self.discriminator, torch.cat([x[:, : self.shown], picture], 1))
        return bce(logits, torch.full_like(logits, real))

    def learn(self, x: Tensor, y: Tensor, optimisers: list[torch.optim.Optimizer]) -> float:
        real = 2 * y - 1
        fake = 2 * run(self.network, x) - 1
        _descend(optimisers[1], (self._judged(x, real, 1) + self._judged(x, fake.detach(), 0)) / 2)
        l1 = self.loss(fake, real)
        _descend(optimisers[0], self._judged(x, fake, 1) + self.loss_weight * l1)
        return l1.item()

    def error(self, x: Tensor, y: Tensor) -> Tensor:
        return self.loss(2 * run(self.network, x) - 1, 2 * y - 1)

    def predictor(self) -> nn.Module:
        return self.network
