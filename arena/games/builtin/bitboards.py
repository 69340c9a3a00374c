"""Boards of up to 8 by 8 cells as one int64. A cell is the bit `8 * row + column`."""

from collections.abc import Iterable

import numpy as np

_BELOW_SIGN = 2**63 - 1  # as plain Python, a negative number never runs out of bits


def bitboard(cells: Iterable[tuple[int, int]]) -> int:
    bits = sum(1 << 8 * row + column for row, column in cells)
    return bits - (bits >> 63 << 64)


def count_cells(bits: int) -> int:
    count, bits = bits >> 63 & 1, bits & _BELOW_SIGN
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


def lowest_cell(bits: int) -> int:
    return _PLACES[(bits & -bits) * _DE_BRUIJN >> 58 & 63]


def mark_cells(bits: int, plane: np.ndarray) -> None:
    """Write them into a zeroed array of [rows, columns]. Only marked cells cost time."""
    if bits >> 63 & 1:
        plane[7, 7] = 1
    bits &= _BELOW_SIGN
    while bits:
        cell = lowest_cell(bits)
        plane[cell >> 3, cell & 7] = 1
        bits &= bits - 1


def from_planes(planes: np.ndarray) -> np.ndarray:
    """The bitboard of each of [boards, rows, columns]."""
    rows = np.zeros((len(planes), 8), np.uint8)
    rows[:, : planes.shape[1]] = np.packbits(planes > 0, axis=2, bitorder="little")[:, :, 0]
    return rows.view("<i8")[:, 0]


def as_rows(discs: np.ndarray, rows: int, columns: int) -> list[str]:
    """For a view: from row 0 on, with `x` for seat 0's discs and `o` for seat 1's."""
    first, second = map(int, discs)
    cells = [".xo"[(first >> at & 1) + 2 * (second >> at & 1)] for at in range(64)]
    return ["".join(cells[8 * row : 8 * row + columns]) for row in range(rows)]


# Times a single bit, this number has six top bits that tell which one it was.
_DE_BRUIJN = 0x03F7_9D71_B4CB_0A89
_PLACES = np.argsort([_DE_BRUIJN << place >> 58 & 63 for place in range(64)])
