"""The plugin's settings, kept in the QGIS profile under `clickchange/`."""

from dataclasses import asdict, dataclass, fields

from qgis.core import QgsSettings


@dataclass(frozen=True)
class Options:
    """An empty text means "not set"."""

    python: str = ""  # an existing Python to use instead of the managed environment
    weights: str = ""  # a folder of model weights to use instead of downloading them
    scheduler: str = ""  # a Dask scheduler to detect on
    index: str = "https://pypi.org/simple"
    torch_index: str = ""  # by default PyTorch's own index for the build that suits the machine
    python_mirror: str = ""  # by default uv's own source of Pythons
    gpu: bool = True  # install the CUDA build where there is an NVIDIA GPU
    cluster: bool = False  # install the `cluster` extra
    editing: bool = False  # install the `editing` extra

    @classmethod
    def load(cls) -> "Options":
        store = QgsSettings()
        return cls(**{f.name: store.value(f"clickchange/{f.name}", f.default, type(f.default)) for f in fields(cls)})

    def save(self) -> None:
        store = QgsSettings()
        for name, value in asdict(self).items():
            store.setValue(f"clickchange/{name}", value)
