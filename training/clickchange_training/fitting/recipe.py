"""How to train. The defaults are the product's; benchmarks/ablation.py varies them."""

from dataclasses import dataclass

from clickchange_training.fitting.kind import Kind

EFFORT = {"fast": 1, "best": 1.4}


@dataclass(frozen=True)
class Recipe:
    steps: int
    refine: bool = True  # Stage I: the first round's predictions replace the labels
    refreshes: int = 4  # Stage II: this many more rounds, each ending in a partial refresh of the labels
    ranking: bool = True  # without it, SAM2's own confidence picks each mask
    uncertainty: bool = True  # weight each pixel by the certainty of its label
    moving_average: bool = True  # without it, the student is its own teacher
    continued: bool = False  # the detector is an earlier model of this scene, and is the first teacher

    @property
    def rounds(self) -> int:
        return max(self.refine + self.refreshes, 1)


def recipe_for(kind: Kind, changes: int, quality: str, steps: int | None, continued: bool, renamed: bool) -> Recipe:
    """Shapes take longer to learn than colours, and many clicks have more to teach than few.

    `renamed` says that the earlier model had other classes, which must be learned from the start.
    """
    effort = EFFORT[quality]
    if continued:
        return Recipe(steps or round(effort * (250 if renamed else 120)), refine=False, refreshes=1, continued=True)
    return Recipe(steps or round(effort * kind.mix(250, 420) * min(max(changes / 50, 1), 4) ** 0.5))
