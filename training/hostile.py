"""Minutiae of no finger, made to score high against strangers. The matcher is fitted to resist them."""

import numpy as np
from training.simulate import new_finger

from biokeep.engine.finger import matching
from biokeep.engine.finger.arrays import CONFIDENCE, DIRECTION, KIND
from biokeep.engine.finger.template import MAX_MINUTIAE, MIN_MINUTIAE, build

SURVIVORS = 0.1


def invent(random, styles):
    """A cloud, a grid, a whorl or several made-up fingers in one, with qualities chosen to mislead."""
    count = random.choice([random.integers(MIN_MINUTIAE + 2, 30), random.integers(30, 100), MAX_MINUTIAE])
    side, shape = np.exp(random.uniform(np.log(40), np.log(450))), random.integers(8)
    place = random.uniform(-side / 2, side / 2, (count, 2)) @ [1, 1j]
    direction = random.uniform(0, 2 * np.pi, count)
    reversal = np.pi * (random.random(count) < random.uniform(-0.3, 0.5))
    if shape in (1, 2):
        direction = direction[0] + reversal
    if shape == 2:
        across = np.ceil(np.sqrt(count))
        place = (np.arange(count) % across + 1j * (np.arange(count) // across)) * side / across
    elif shape in (3, 4):
        direction = np.angle(place - complex(*random.normal(0, side / 4, 2))) + np.pi / 2 + reversal
    elif shape > 4:
        style = styles[random.integers(len(styles))]
        rows = np.concatenate([new_finger(random, style) for _ in range(count // 6 + 1)])[:count]
        place, direction = (rows[:, :2] - rows[:, :2].mean(axis=0)) @ [1, 1j], rows[:, DIRECTION]
    quality, pattern = np.ones(count), random.integers(3)
    if pattern == 1:
        quality = random.beta(*np.exp(random.uniform(-1.5, 2, 2)), count)
    elif pattern == 2:
        sure = np.arange(count) <= random.exponential(8)
        quality = np.where(sure, 1, random.random() ** 2)
        place = place + sure * random.choice([0, 600])
    kind = random.integers(1, 3, count) if random.random() < 0.6 else np.full(count, random.integers(3))
    place = place + complex(1000, 1000)
    return np.column_stack([place.real, place.imag, direction, quality, kind]).astype(np.float32)


def mutate(random, minutiae):
    changed = minutiae.copy()
    chosen = random.random(len(changed)) < random.uniform(0.03, 0.3)
    change = random.integers(5)
    if change == 0:
        changed[chosen, :3] += random.normal(0, [15, 15, 0.2], (chosen.sum(), 3))
    elif change == 1:
        changed[chosen, DIRECTION] += np.pi
    elif change == 2:
        changed[chosen, CONFIDENCE] = random.random()
    elif change == 3:
        changed[chosen, KIND] = random.integers(3)
    else:
        changed[:, CONFIDENCE] = changed[:, CONFIDENCE].clip(0.01) ** np.exp(random.normal(0, 0.5))
    return changed


def breed(random, victims, population, generations):
    """The templates that match `victims` best, as probes or enrolled, after selection and mutation."""
    styles = [victim.minutiae for victim in victims]
    records = np.concatenate([victim.record for victim in victims])

    def judged(minutiae):
        template = build(minutiae)
        enrolled = [matching.similarities(victim, template.record) for victim in victims[::4]]
        raw = np.concatenate([matching.similarities(template, records), *enrolled])
        return np.sort(raw)[-len(records) // 10 :].mean(), minutiae, template

    kept = round(population * SURVIVORS)
    alive = [judged(invent(random, styles)) for _ in range(population)]
    alive = sorted(alive, key=lambda each: -each[0])[:kept]
    # Each line competes only with itself, so that the survivors stay unlike each other.
    for _ in range(generations):
        alive = [max(each, judged(mutate(random, each[1])), key=lambda each: each[0]) for each in alive]
    return [template for _, _, template in alive]
