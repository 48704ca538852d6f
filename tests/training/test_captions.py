import torch

from clickchange_training.captions.examples import END, LONGEST, MARKS, START, UNKNOWN, Vocabulary, words_of
from clickchange_training.captions.learning import stock_sentence
from clickchange_training.captions.search import beam_search

A, B, C, D = range(MARKS, MARKS + 4)


def chain_of(odds):
    """A language in which each token depends on the last alone."""
    table = torch.full((D + 1, D + 1), 1e-9)
    for (last, following), probability in odds.items():
        table[last, following] = probability
    return lambda said: table[said[:, -1]].log()


def test_beams_find_the_sentence_that_greed_misses():
    language = chain_of(
        {(START, A): 0.6, (START, B): 0.4, (A, C): 0.5, (A, D): 0.5, (B, C): 1, (C, END): 1, (D, END): 1}
    )
    assert beam_search(language, beams=1)[0] == A
    assert beam_search(language, beams=3) == [B, C]


def test_a_sentence_has_words_that_are_known_and_it_ends():
    assert beam_search(chain_of({(START, END): 0.6, (START, UNKNOWN): 0.3, (START, A): 0.1, (A, END): 1})) == [A]
    assert beam_search(chain_of({(START, A): 1, (A, A): 1}), beams=1) == [A] * LONGEST


def test_spellings_of_a_sentence_are_one():
    assert words_of(" A T-shaped road, 2.5 km long .") == ["a", "t-shaped", "road", "2.5", "km", "long"]
    vocabulary = Vocabulary.of(["Een café is gebouwd."])
    assert vocabulary.sentence(vocabulary.tokens("een cafe\u0301 is gebouwd")) == "een café is gebouwd"


def test_only_a_sentence_that_many_share_is_the_stock_one():
    own = [[f"house {number}"] for number in range(30)]
    assert stock_sentence([*own, *[["nothing", "the same"]] * 10]) == "nothing"
    assert stock_sentence([*own, ["house 1"]]) is None
    assert stock_sentence([["nothing"]] * 10) is None
