"""Step 2: train the student on the labels and write its 8-bit weights. Needs PyTorch."""

import argparse
import pickle
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from training.patches import Print, patch

from biokeep.engine.finger import student

BATCH = 8
PEAK_RATE = 0.006
FILTER_LENGTH = 2.0  # About where the optimiser's steps and its weight decay balance.
# Seven bits, because processors without VNNI overflow when they add products of full 8-bit values.
WEIGHT_STEPS = 63
SHARE_OF_SET = {"neuro_crossmatch": 3.0, "synthetic": 0.6, "fvc2000_db4_b": 0.6, "fvc2002_db4_b": 0.6}


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.convs, self.norms, self.tops = nn.ModuleDict(), nn.ModuleDict(), None
        features = self.features(torch.zeros(2, 4, 32, 32)).shape[1]
        self.head = nn.Conv2d(features, 4 * 5, 1)
        self.head.bias.data.view(4, 5)[:, student.PRESENCE] = -4

    def layer(self, name, x, width, size=3, stride=1, skip=None):
        if name not in self.convs:
            self.convs[name] = nn.Conv2d(x.shape[1], width, size, stride, size // 2, bias=False)
            self.norms[name] = nn.BatchNorm2d(width, momentum=0.03)
        x = self.norms[name](self.convs[name](x))
        x = functional.relu(x if skip is None else x + skip, inplace=True)
        if self.tops is not None:
            self.tops[name] = np.percentile(x.numpy(), 99.999)
        return x

    def features(self, x):
        return student.wire(x, self.layer, lambda x: functional.interpolate(x, scale_factor=2))

    def forward(self, folded):
        x = (folded.permute(0, 3, 1, 2).float() - 128) / student.LEVELS_PER_DEVIATION
        maps = self.head(self.features(x)).permute(0, 2, 3, 1).float()
        count, rows, columns, _ = maps.shape
        return maps.reshape(count, rows, columns, 2, 2, 5).transpose(2, 3).reshape(count, 2 * rows, -1, 5)


class Muon(torch.optim.Optimizer):
    """Keller Jordan's orthogonalised momentum. PyTorch's own takes only matrices, not convolution filters."""

    def __init__(self, filters):
        super().__init__(filters, {"lr": 0.0})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for filters in group["params"]:
            momentum = self.state[filters].setdefault("momentum", torch.zeros_like(filters))
            momentum.lerp_(filters.grad, 0.07)
            x = filters.grad.lerp(momentum, 0.93).flatten(1).bfloat16()
            x = x / (x.norm() + 1e-7)
            for _ in range(5):
                gram = x @ x.T
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            filters.mul_(1 - 0.03 * group["lr"]).sub_(x.view(filters.shape), alpha=group["lr"])


def losses(maps, targets):
    presence = targets[..., 0]
    near = presence > 0.05
    found, wanted, weight = maps[near], targets[near], presence[near] / presence.numel()
    ending = functional.binary_cross_entropy_with_logits(found[:, 3], wanted[:, 3], reduction="none")
    return torch.stack(
        [
            100 * functional.binary_cross_entropy_with_logits(maps[..., 0], presence),
            60 * (weight * (found[:, 1:3] - wanted[:, 1:3]).norm(dim=1)).sum(),
            10 * (weight * ending).sum(),
            functional.mse_loss(maps[..., 4], targets[..., 4]),
        ]
    )


def batch(random, sets, size):
    shares = np.array([SHARE_OF_SET.get(name, 1.0) for name in sets])
    names = random.choice(list(sets), (size, 2), p=shares / shares.sum())
    pairs = [patch(random, *(sets[name][random.integers(len(sets[name]))] for name in two)) for two in names]
    return (torch.from_numpy(np.stack(arrays)) for arrays in zip(*pairs, strict=True))


@torch.no_grad()
def adopt(model, inputs, path):
    """Undo `export`: set the model so that it gives the output of these weights on pictures like `inputs`."""
    arrays = {name: torch.from_numpy(array) for name, array in np.load(path).items()}

    def filters(name):
        return arrays[f"{name}.weights"] * arrays[f"{name}.scales"].view(-1, 1, 1, 1)

    def unfold(name, norm, seen):
        length = filters(name).flatten(1).norm(dim=1) / FILTER_LENGTH
        norm.weight.copy_(length * (seen[0].var((0, 2, 3)) + norm.eps).sqrt())
        norm.bias.copy_(length * seen[0].mean((0, 2, 3)) + arrays[f"{name}.bias"])

    hooks = [norm.register_forward_pre_hook(partial(unfold, name)) for name, norm in model.norms.items()]
    for name, conv in model.convs.items():
        conv.weight.copy_(FILTER_LENGTH * functional.normalize(filters(name), dim=(1, 2, 3)))
    for parameter, value in zip(model.head.parameters(), (filters("head"), arrays["head.bias"]), strict=True):
        parameter.unflatten(0, (4, 5))[:, :4] = value.unflatten(0, (4, 4))
    model(inputs)
    for hook in hooks:
        hook.remove()


@torch.no_grad()
def export(model, inputs, path):
    """Fold the normalisation into the filters, and note how high each layer's output goes on `inputs`."""
    model.eval().tops = {}
    model(inputs)
    arrays = {f"{name}.top": np.float32(top) for name, top in model.tops.items()}
    model.train().tops = None
    layers = {"head": [each.unflatten(0, (4, 5))[:, :4].flatten(0, 1) for each in model.head.parameters()]}
    for name, norm in model.norms.items():
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        layers[name] = model.convs[name].weight * gain.view(-1, 1, 1, 1), norm.bias - norm.running_mean * gain
    for name, (filters, bias) in layers.items():
        scales = filters.abs().amax((1, 2, 3)).clamp(min=1e-8) / WEIGHT_STEPS
        steps = (filters / scales.view(-1, 1, 1, 1)).round().to(torch.int8).contiguous()
        arrays |= {f"{name}.weights": steps.numpy(), f"{name}.scales": scales.numpy()}
        arrays[f"{name}.bias"] = bias.numpy()
    np.savez_compressed(path, **arrays)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--resume", type=Path, help="the .pt file that a run leaves beside its weights")
    parser.add_argument("--start", type=Path, help="weights to train further, such as the shipped ones")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    labelled = pickle.loads(arguments.labels.read_bytes())
    sets = {name: [Print.of(*each) for each in prints] for name, prints in labelled.items()}
    model, done = Model().to(memory_format=torch.channels_last), 0
    if arguments.resume:
        state, done = torch.load(arguments.resume)
        model.load_state_dict(state)
    random = np.random.default_rng([done, arguments.steps])
    if arguments.start:
        adopt(model, next(batch(random, sets, 48)), arguments.start)
    muon = Muon(model.convs.parameters())
    adam = torch.optim.AdamW(
        [*model.norms.parameters(), *model.head.parameters()], weight_decay=0, fused=True
    )
    history = []
    for step in range(done + 1, arguments.steps + 1):
        rate = PEAK_RATE * min((step - done) / 100, 1, 1.6 * (1 - step / arguments.steps) + 0.005)
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = rate, rate / 3
        inputs, targets = batch(random, sets, BATCH)
        with torch.autocast("cpu", torch.bfloat16):
            maps = model(inputs)
        parts = losses(maps, targets)
        model.zero_grad()
        parts.sum().backward()
        muon.step()
        adam.step()
        history.append(parts.detach().numpy())
        if step % 1000 == 0 or step in (done + 100, arguments.steps):
            print(step, np.mean(history, axis=0).round(3), f"{time.process_time():.0f} s", flush=True)
            history.clear()
            torch.save((model.state_dict(), step), arguments.weights.with_suffix(".pt"))
            export(model, next(batch(random, sets, 48)), arguments.weights)


if __name__ == "__main__":
    main()
