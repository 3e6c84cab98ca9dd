"""Binary codes packed into 64-bit words, and the Hamming distances between them.

Packed codes have shape (words, codes), so that one word of every code lies together in memory.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Packed: TypeAlias = NDArray[np.uint64]

WORD_BITS = 64
WORDS_AT_ONCE = 32_768
"""Their differences then stay in the processor's cache."""


def pack(bits: NDArray[np.bool_]) -> Packed:
    """From (codes, bits) to (words, codes)."""
    n_codes, n_bits = bits.shape
    padded = np.zeros((n_codes, -(-n_bits // WORD_BITS) * WORD_BITS), np.bool_)
    padded[:, :n_bits] = bits
    return np.ascontiguousarray(np.packbits(padded, axis=1).view("<u8").T)


def hamming(codes: Packed, query: Packed) -> NDArray[np.uint16]:
    """How many bits of each code differ from one `query` of shape (words,)."""
    distances = np.zeros(codes.shape[1], np.uint16)
    for words, word in zip(codes, query, strict=True):
        distances += np.bitwise_count(words ^ word)
    return distances


def nearest(codes: Packed, queries: Packed) -> NDArray[np.intp]:
    """The index of the code nearest to each of `queries` (words, queries). The lowest index wins a tie."""
    at_once = max(WORDS_AT_ONCE // max(codes.size, 1), 1)
    found = np.empty(queries.shape[1], np.intp)
    for start in range(0, len(found), at_once):
        differing = np.bitwise_count(codes[:, None] ^ queries[:, start : start + at_once, None])
        found[start : start + at_once] = differing.sum(axis=0, dtype=np.uint16).argmin(axis=1)
    return found
