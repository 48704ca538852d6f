"""The algorithms that train a network and save it."""

from . import kinds as k
from . import parameters as p
from .base import VerbAlgorithm


class _Learning(VerbAlgorithm):
    verb, section = "train", "Train models"


class Train(_Learning):
    """Learns a kind of change from clicks and saves the model.

    Click some twenty changes of the kind that you want, and mark look-alikes with change = 0. Unclicked ground counts
    as unknown unless you say that every change has been clicked.

    Detect applies the model to this pair or to another with the same bands.
    """

    title = "Train"

    def parameters(self) -> list[k.Parameter]:
        return [*p.imagery(), *p.clicks(), *p.completeness(), *p.learning(), k.file_out("Model"), p.suggestions_out()]


class TrainFromMasks(_Learning):
    """Learns from a raster in which every change is marked, and saves the model.

    One band is change where it is not zero. Two bands hold each date's class codes, with 0 for unchanged ground, and
    also teach what changed into what.
    """

    variant, title = "trainmasks", "Train from masks"

    def parameters(self) -> list[k.Parameter]:
        masks = k.raster("MASKS", "Masks", "One band of change, or each date's class codes in two.")
        return [*p.imagery(), masks, p.classes(), *p.learning(), k.file_out("Model")]


class TrainFromFolder(_Learning):
    """Learns from a data set's folder, laid out as the public ones come.

    The folders A, B and label give a model of change. The folders im1, im2, label1 and label2 give one that also
    knows classes. A LEVIR-CC folder gives a captioner.
    """

    variant, title = "trainfolder", "Train from a data set"

    def parameters(self) -> list[k.Parameter]:
        folder = k.folder("FOLDER", "Data set", "The folder that holds the images of both dates and their labels.")
        learning = [parameter for parameter in p.learning() if parameter.name() != "SURFACE"]  # that needs one place
        return [folder, p.classes(), *learning, k.file_out("Model")]


class TrainCaptioner(_Learning):
    """Learns to say in a sentence what changed, from windows that people have described.

    Describe, and the panel's Export page, use the captioner in place of measured facts. It writes as its examples do,
    and can be wrong.
    """

    variant, title = "traincaptioner", "Train a captioner"

    def parameters(self) -> list[k.Parameter]:
        meaning = "One line for each window of the pair, with its sentences."
        captions = k.file("CAPTIONS", "Captions", meaning, optional=False, kinds="JSON Lines (*.jsonl)")
        return [*p.imagery(), captions, p.encoder(), *p.training(), k.file_out("Captioner")]


class Distill(_Learning):
    """Teaches an encoder, without labels, to ignore light and weather in your imagery.

    Run and Train do this themselves at the best quality; give them the saved encoder to spare that time. A cancelled
    run goes on from its last checkpoint.
    """

    verb, title = "distill", "Distill an encoder"

    def parameters(self) -> list[k.Parameter]:
        return [*p.rasters(), *p.weather(), *p.training(), k.file_out("Encoder")]


class Pretrain(_Learning):
    """Makes a starting model from imagery of single dates, without labels.

    Objects are removed, added and swapped to make synthetic changes. Give the result to Run or Train as the model to
    start from. A cancelled run goes on from its last checkpoint.
    """

    verb, title = "pretrain", "Pretrain a starting model"

    def parameters(self) -> list[k.Parameter]:
        return [*p.rasters(), p.quality(), p.encoder(), *p.weather(), *p.training(), k.file_out("Starting model")]


ALGORITHMS = (Train, TrainFromMasks, TrainFromFolder, TrainCaptioner, Distill, Pretrain)
