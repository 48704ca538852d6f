"""How to train. The defaults are the product's; benchmarks/ablation.py varies them."""

from dataclasses import dataclass

from clickchange_training.fitting.kind import Kind


@dataclass(frozen=True)
class Recipe:
    steps: int
    refine: bool = True  # Stage I: the first round's predictions replace the labels
    refreshes: int = 4  # Stage II: this many more rounds, each ending in a partial refresh of the labels
    ranking: bool = True  # without it, SAM2's own confidence picks each mask
    uncertainty: bool = True  # weight each pixel by the certainty of its label
    moving_average: bool = True  # without it, the student is its own teacher

    @property
    def rounds(self) -> int:
        return max(self.refine + self.refreshes, 1)


def recipe_for(kind: Kind, changes: int, steps: int | None, continued: bool) -> Recipe:
    """Shapes take longer to learn than colours, and many clicks have more to teach than few."""
    if continued:
        return Recipe(steps or 120, refine=False, refreshes=1)
    return Recipe(steps or round(kind.mix(250, 450) * min(max(changes / 50, 1), 4) ** 0.5))
