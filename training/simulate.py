"""Made-up minutiae: new fingers in the style of real ones, and new sightings of a finger."""

import numpy as np


def new_finger(random, minutiae):
    """Keeps the outline and roughly the flow of the ridges; moves every minutia and reverses a third."""
    count = max(8, round(len(minutiae) * random.uniform(0.8, 1.2)))
    made = minutiae[random.permutation(max(count, len(minutiae)))[:count] % len(minutiae)]
    made[:, :2] += random.normal(0, 20, (count, 2))
    apart = ((made[:, None, :2] - minutiae[None, :, :2]) ** 2).sum(axis=2)
    flow = np.angle((minutiae[:, 3] / (apart + 200) ** 2) @ np.exp(2j * minutiae[:, 2])) / 2
    backwards = (np.cos(flow - made[:, 2]) < 0) ^ (random.random(count) < 0.3)
    made[:, 2] = flow + np.pi * backwards + random.normal(0, 0.1, count)
    if random.random() < 0.5:
        made[:, 0], made[:, 2] = -made[:, 0], np.pi - made[:, 2]
    made[:, :2] += 20 - made[:, :2].min(axis=0)
    return made


def sighting(random, minutiae):
    """The finger pressed again, and for each minutia the row that it came from (-1 for a false one)."""
    false = new_finger(random, minutiae)[: int(len(minutiae) * min(random.exponential(0.15), 0.7))]
    if len(false):
        beside = minutiae[random.integers(len(minutiae), size=len(false))]
        false[:, :2] = beside[:, :2] + random.normal(0, 20, (len(false), 2))
        false[:, 2] = (
            beside[:, 2] + np.pi * random.integers(2, size=len(false)) + random.normal(0, 0.3, len(false))
        )
        false[:, 3] = random.beta(1.5, 2.2, len(false))
    seen = np.concatenate([minutiae, false])
    origin = np.concatenate([np.arange(len(minutiae)), np.full(len(false), -1)])
    count = len(seen)
    place = seen[:, 0] + 1j * seen[:, 1]
    place -= place.mean()
    found = (origin < 0) | (random.random(count) < (0.45 + 0.6 * seen[:, 3]) * random.uniform(0.8, 1))
    window = np.abs(place - complex(*random.normal(0, 45, 2))) < random.uniform(110, 240)
    kept = found & window if (found & window).sum() >= 8 else np.ones(count, bool)
    pointing = np.exp(1j * seen[:, 2])
    roughness = random.uniform(0.7, 1.5)
    place += roughness * (
        random.normal(0, 1.1, (count, 2)) @ [1, 1j] + pointing * random.laplace(0, 1.5, count)
    )
    linear, shear, bend, twist = random.normal(0, [[0.02], [0.025], [1e-4], [1e-4]], (4, 2)) @ [1, 1j]

    def press(z):
        return z * (1 + linear) + z.conj() * shear + z * z * bend + z * z.conj() * twist

    pressed = press(place)
    seen[:, 0], seen[:, 1] = pressed.real + 500, pressed.imag + 500
    seen[:, 2] = np.angle(press(place + pointing) - pressed) + roughness * random.laplace(0, 0.055, count)
    seen[:, 3] = np.clip(seen[:, 3] + random.normal(0, 0.15, count), 0.12, 1)
    return seen[kept], origin[kept]
