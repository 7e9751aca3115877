"""Fit the networks that weigh a pairing, on the training sets' minutiae from every source. Needs PyTorch."""

import numpy as np
import torch
from torch.nn import functional

from biokeep.engine.finger import evidence, matching

STEPS = 1500
HARD_IMPOSTORS = 1200
OTHER_IMPOSTORS = 400
GENUINE = 600


def examples(random, templates, fingers):
    """Clues of genuine pairs, of the impostors that score highest now, and of some other impostors."""
    records = np.concatenate([template.record for template in templates])
    raw = np.array([matching.similarities(template, records) for template in templates])
    same = np.equal.outer(fingers, fingers)
    genuine, impostors = np.argwhere(same & ~np.eye(len(same), dtype=bool)), np.argwhere(~same)
    ranked = impostors[np.argsort(-raw[~same])]
    rest = ranked[HARD_IMPOSTORS:]
    chosen = [
        (random.permutation(genuine)[:GENUINE], 1, 1 / min(GENUINE, len(genuine))),
        (ranked[:HARD_IMPOSTORS], 0, 1 / len(ranked)),
        (random.permutation(rest)[:OTHER_IMPOSTORS], 0, len(rest) / OTHER_IMPOSTORS / len(ranked)),
    ]
    return [
        (matching.explain(templates[a], templates[b])[1], mated, weight)
        for pairs, mated, weight in chosen
        for a, b in pairs
    ]


def fit(cases, impostor_cost=20.0, decay=1e-4):
    random = np.random.default_rng(0)
    torch.manual_seed(0)
    networks = (0.2 * torch.randn(2, evidence.FEATURES + 2, evidence.HIDDEN)).requires_grad_()
    offset = torch.tensor(-8.0, requires_grad=True)
    optimiser = torch.optim.Adam([networks, offset])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, STEPS, pct_start=0.1)
    order = random.permutation(len(cases))
    batches = [_batch([cases[n] for n in part]) for part in np.array_split(order, len(cases) // 1000)]
    for step in range(STEPS):
        parts, mated, weight = batches[step % len(batches)]
        logits = offset.expand(len(mated))
        for network, (clues, owners) in zip(networks, parts, strict=True):
            logits = logits.index_add(0, owners, (clues @ network[:-1]).relu() @ network[-1])
        # A genuine pair whose prints do not overlap is hopeless, so its loss grows only slowly.
        missed = 3 * torch.log1p(functional.softplus(-logits) / 3)
        loss = torch.where(mated, missed, impostor_cost * functional.softplus(logits))
        optimiser.zero_grad()
        ((loss * weight).sum() / weight[mated].sum() + decay * networks.square().sum()).backward()
        optimiser.step()
        schedule.step()
    return networks.detach().numpy()


def _batch(cases):
    clues, mated, weight = zip(*cases, strict=True)
    owners = torch.from_numpy(np.repeat(np.arange(len(cases)), [len(each) for each in clues]))
    rows = torch.from_numpy(np.concatenate(clues))
    masks = [rows[:, evidence.NETWORK] == network for network in (evidence.PAIRED, evidence.ALONE)]
    parts = [(rows[mask, : evidence.NETWORK].contiguous(), owners[mask]) for mask in masks]
    return parts, torch.tensor(mated, dtype=torch.bool), torch.tensor(weight)
