"""The names of the perturbations, in the order in which they act: ground, sun, air, camera."""

from collections.abc import Sequence

from clickchange_training.errors import InputError

KINDS = ("season", "snow", "relight", "cloud-shadow", "cloud", "haze", "blur", "stretch", "saturation", "noise")


def kinds_named(names: Sequence[str] | None) -> tuple[str, ...]:
    """The kinds that a user's list asks for. Without a list they are all, and `none` asks for none."""
    if names is None:
        return KINDS
    wanted = {name.strip().lower().replace("_", "-") for name in names} - {""}
    if wanted == {"none"}:
        return ()
    if not wanted or wanted - set(KINDS):
        raise InputError(
            f"--perturbations can't be {','.join(names)!r}; give `none`, or choose from {', '.join(KINDS)}."
        )
    return tuple(kind for kind in KINDS if kind in wanted)
