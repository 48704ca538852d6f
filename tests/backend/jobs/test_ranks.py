"""`train`, `distill` and `pretrain` under torchrun, with two CPU ranks."""

import json
import subprocess
import sys

import pytest

from clickchange_training.model import Model
from clickchange_training.networks.encoder import Encoder

TWO_RANKS = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
TWO_RANKS += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
IN_TURN = """
import json, runpy, sys
from clickchange_training import distillation
distillation.JUDGED_WINDOWS = 1
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        runpy.run_module("clickchange", run_name="__main__")
    except SystemExit as stop:
        assert not stop.code
"""


@pytest.fixture(scope="module")
def launched(town, model, singles, tmp_path_factory):
    """Each verb's output, and all that was printed. One launch runs them all, as starting takes longest."""
    commands = {
        "train": [town.before, town.after, "--points", town.clicks, "--from-model", model],
        "distill": [singles / "corner.tif", singles / "grey.tif", "--surface", singles / "dsm.tif"],
        "pretrain": [singles / "corner.tif"],
    }
    outputs = {verb: tmp_path_factory.mktemp(verb) / "made.safetensors" for verb in commands}
    options = ["--steps", "2", "--device", "cpu", "--json"]
    lines = [[verb, *arguments, *options, "-o", outputs[verb]] for verb, arguments in commands.items()]
    (script := tmp_path_factory.mktemp("ranks") / "in_turn.py").write_text(IN_TURN)
    return outputs, subprocess.check_output([*TWO_RANKS, script, json.dumps(lines, default=str)], text=True)


def test_one_rank_writes_and_prints(launched):
    outputs, printed = launched
    assert [json.loads(line)["files"] for line in printed.splitlines()] == [
        {"output": str(output)} for output in outputs.values()
    ]
    assert all(list(output.parent.iterdir()) == [output] for output in outputs.values())


def test_two_ranks_continue_a_model(launched, model):
    assert Model.load(launched[0]["train"]).digest != Model.load(model).digest


def test_two_ranks_distil_rasters_of_unlike_bands(launched):
    assert Encoder.load(launched[0]["distill"]).digest != Encoder.pretrained().digest


def test_two_ranks_pretrain(launched):
    card = Model.load(launched[0]["pretrain"]).card
    assert (card.starter, card.quality, card.bands) == (True, "fast", ("red", "green", "blue"))
    assert card.pixel_size == pytest.approx(0.75, rel=0.01)
