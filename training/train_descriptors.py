"""Step 3: train the descriptors on made-up fingers in the style of the labelled ones. Needs PyTorch."""

import argparse
import pickle
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from training.simulate import new_finger, sighting

from biokeep.engine.finger.descriptors import EDGE_FEATURES, WORDS, edges

FINGERS_PER_STEP = 12
BITS = 64 * WORDS
SHARPNESS = 22


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.edge1, self.edge2 = nn.Linear(EDGE_FEATURES, 64), nn.Linear(64, 256)
        self.code, self.norm = nn.Linear(256, BITS), nn.BatchNorm1d(BITS, affine=False, momentum=0.02)

    def forward(self, features, present):
        with torch.autocast("cpu", torch.bfloat16):
            summed = (present.transpose(1, 2) @ self.edge2(self.edge1(features).relu_()).relu_())[:, 0]
        return self.norm(self.code(summed.float()))


def batch(random, styles):
    """The edges of the same minutiae in two sightings: all first sightings, then all second ones."""
    sides = [], []
    for _ in range(FINGERS_PER_STEP):
        finger = styles[random.integers(len(styles))]
        finger = new_finger(random, finger) if random.random() < 0.8 else finger
        (first, first_origin), (second, second_origin) = sighting(random, finger), sighting(random, finger)
        common, *rows = np.intersect1d(first_origin, second_origin, return_indices=True)
        for side, seen, row in zip(sides, (first, second), rows, strict=True):
            side.append([part[row[common >= 0]] for part in edges(seen, len(seen))])
    # A few fixed sizes keep PyTorch from preparing new kernels at every step.
    size = sum(len(features) for features, _ in sides[0]) // 32 * 32
    return [
        torch.from_numpy(
            np.concatenate([np.concatenate([each[part] for each in side])[:size] for side in sides])
        )
        for part in (0, 1)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--steps", type=int, default=12_000)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    labelled = pickle.loads(arguments.labels.read_bytes())
    styles = [views[0] for prints in labelled.values() for _, views in prints if len(views[0]) >= 12]
    model = Model()
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, arguments.steps, pct_start=0.05)
    history = []
    for step in range(1, arguments.steps + 1):
        codes = torch.tanh(model(*batch(random, styles)) * (1 + 4 * step / arguments.steps))
        first, second = functional.normalize(codes).chunk(2)
        likeness, mates = SHARPNESS * first @ second.T, torch.arange(len(first))
        # One softmax over all strangers as well, so that a distance means the same for every minutia.
        strangers = likeness.masked_fill(torch.eye(len(first), dtype=torch.bool), -99).logsumexp((0, 1))
        loss = functional.cross_entropy(likeness, mates)
        loss = loss + functional.softplus(strangers - np.log(len(first)) - likeness.diagonal()).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        history.append([loss.item(), ((first.sign() @ second.sign().T).argmax(1) == mates).float().mean()])
        if step % 500 == 0:
            print(step, np.mean(history[-500:], axis=0).round(3), flush=True)
    model.code.bias.data -= model.norm.running_mean
    np.savez_compressed(
        arguments.weights, **{name: p.data.half().numpy() for name, p in model.named_parameters()}
    )


if __name__ == "__main__":
    main()
