"""What a captioner learns from, and the words that it knows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from clickchange_training.source import Box, PixelSource

LONGEST = 48  # words of a sentence
MOST_WORDS = 5000
PADDING, START, END, UNKNOWN = range(4)
MARKS = 4  # the tokens above come before the words
_WORD = re.compile(r"[^\s.,;:!?\"“”()]+(?:[.,]\d+)*")


@dataclass(frozen=True)
class Example:
    """A box of native pixels, and what was said about it."""

    source: PixelSource
    box: Box
    sentences: tuple[str, ...]


def words_of(sentence: str) -> list[str]:
    """In lower case, without punctuation."""
    return _WORD.findall(unicodedata.normalize("NFC", sentence).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(words)
        self._tokens = {word: token for token, word in enumerate(self.words, MARKS)}

    @classmethod
    def of(cls, sentences: Iterable[str]) -> "Vocabulary":
        counts = Counter(word for sentence in sentences for word in words_of(sentence))
        return cls(word for word, _ in counts.most_common(MOST_WORDS))

    def __len__(self) -> int:
        return MARKS + len(self.words)

    def tokens(self, sentence: str) -> list[int]:
        return [START, *(self._tokens.get(word, UNKNOWN) for word in words_of(sentence)), END]

    def sentence(self, tokens: Iterable[int]) -> str:
        return " ".join(self.words[token - MARKS] for token in tokens if token >= MARKS)
