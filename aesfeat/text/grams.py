"""Counting n-grams of words or characters through 64-bit hashes, all texts at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class Symbols:
    """Texts laid end to end as non-zero numbers, with a zero after each text."""

    values: np.ndarray
    rows: np.ndarray
    """The text that each value belongs to."""
    texts: int

    @classmethod
    def of(cls, values: np.ndarray, lengths: Sequence[int]) -> "Symbols":
        rows = np.repeat(np.arange(len(lengths)), np.array(lengths, dtype=int) + 1)
        return cls(values.astype(np.uint64), rows, len(lengths))

    def grams(self, shortest: int, longest: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each size: where its n-grams start, and their hashes. None holds a zero."""
        hashes, whole = np.zeros_like(self.values), np.ones(len(self.values), dtype=bool)
        for size in range(1, longest + 1):
            last = self.values[size - 1 :]
            hashes = (hashes[: len(last)] ^ last) * _MULTIPLIER
            hashes ^= hashes >> _HALF
            whole = whole[: len(last)] & (last != 0)
            if size >= shortest:
                starts = np.flatnonzero(whole)
                yield size, starts, hashes[starts]

    def whole_hashes(self) -> np.ndarray:
        """The hash of each text as one n-gram."""
        lengths = np.bincount(self.rows, minlength=self.texts) - 1
        found = np.zeros(self.texts, dtype=np.uint64)
        for size, starts, hashes in self.grams(1, lengths.max(initial=0)):
            rows = self.rows[starts]
            found[rows[lengths[rows] == size]] = hashes[lengths[rows] == size]
        return found


@dataclass(frozen=True)
class GramCounts:
    """Every distinct n-gram of some texts."""

    presence: sparse.csr_matrix
    """A row for each n-gram, with a one for each text that holds it."""
    starts: np.ndarray
    """Where in the symbols each first occurs."""
    sizes: np.ndarray

    @classmethod
    def of(cls, symbols: Symbols, shortest: int, longest: int) -> "GramCounts":
        # With the place in a key's low bits, one plain sort does the work of an argsort.
        bits = np.uint64(len(symbols.values).bit_length())
        parts, firsts, sizes = [], [], []
        for size, starts, hashes in symbols.grams(shortest, longest):
            keys = np.sort(hashes >> bits << bits | starts.astype(np.uint64))
            grams = keys >> bits
            starts = (keys ^ grams << bits).astype(np.int64)
            rows = symbols.rows[starts]
            new_gram = _changes(grams)
            new_pair = new_gram | _changes(rows)
            pointers = np.append(np.flatnonzero(new_gram[new_pair]), new_pair.sum())
            cells = (np.ones(pointers[-1], dtype=np.float32), rows[new_pair], pointers)
            parts.append(sparse.csr_matrix(cells, (len(pointers) - 1, symbols.texts)))
            firsts.append(starts[new_gram])
            sizes.append(np.full(len(pointers) - 1, size))
        return cls(sparse.vstack(parts, "csr"), np.concatenate(firsts), np.concatenate(sizes))

    @property
    def text_counts(self) -> np.ndarray:
        return np.diff(self.presence.indptr)

    def spans(self, chosen: np.ndarray) -> list[slice]:
        starts, stops = self.starts[chosen], self.starts[chosen] + self.sizes[chosen]
        return list(map(slice, starts.tolist(), stops.tolist()))


class GramIndex:
    """Finds the columns of known n-grams, in a hash table with open addressing."""

    def __init__(self, grams: Symbols) -> None:
        self.hashes = grams.whole_hashes()
        lengths = np.bincount(grams.rows) - 1
        self.sizes = (int(lengths.min()), int(lengths.max())) if grams.texts else (1, 0)
        bits = grams.texts.bit_length() + 3
        self.shift = np.uint64(64 - bits)
        # The spare slots at the end save wrapping round.
        self.table = np.full(2**bits + grams.texts + 1, -1, dtype=np.int32)
        order = np.argsort(self.hashes)
        steps = np.arange(grams.texts)
        homes = (self.hashes[order] >> self.shift).astype(np.int64)
        self.table[np.maximum.accumulate(homes - steps) + steps] = order

    def count(self, symbols: Symbols) -> sparse.csr_matrix:
        """How often each text holds each n-gram."""
        width = len(self.hashes)
        found = [np.zeros(0, dtype=np.int64)]
        for _, starts, hashes in symbols.grams(*self.sizes):
            slots = (hashes >> self.shift).astype(np.int64)
            while len(slots):
                columns = self.table[slots]
                taken = columns >= 0
                hit = taken & (self.hashes[columns] == hashes)
                found.append(symbols.rows[starts[hit]] * width + columns[hit])
                onward = np.flatnonzero(taken & ~hit)
                starts, hashes, slots = starts[onward], hashes[onward], slots[onward] + 1
        cells = np.sort(np.concatenate(found))
        firsts = np.flatnonzero(_changes(cells))
        counts = np.diff(firsts, append=len(cells)).astype(np.float32)
        cells = cells[firsts]
        pointers = np.searchsorted(cells, np.arange(symbols.texts + 1) * width)
        return sparse.csr_matrix((counts, cells % max(width, 1), pointers), (symbols.texts, width))


def _changes(values: np.ndarray) -> np.ndarray:
    """Where a value differs from the one before it."""
    changed = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
