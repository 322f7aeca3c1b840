"""Rounds a limit down to a number that a reader can tell the origin of."""

from typing import NamedTuple

INT_MAX, UINT_MAX, GRID_Y_MAX = 2**31 - 1, 2**32 - 1, 65535
# Headroom from here up is written as a power of two.
_LONGEST_PLAIN = 4096
_MOST_DIVISOR = 4096


class Rounded(NamedTuple):
    """A limit in the form `base * factor / divisor - headroom`."""

    base: int
    factor: int = 1
    divisor: int = 1
    headroom: int = 0

    @property
    def number(self) -> int:
        return self.base * self.factor // self.divisor - self.headroom

    def text(self, names: dict[int, str]) -> str:
        text = names.get(self.base, str(self.base))
        if self.factor > 1:
            text += f" * {self.factor}" + "LL" * (self.base * self.factor > INT_MAX)
        if self.divisor > 1:
            text += f" / {self.divisor}"
        if self.headroom >= _LONGEST_PLAIN:
            return f"{text} - (1 << {self.headroom.bit_length() - 1})"
        return f"{text} - {self.headroom}" if self.headroom else text


def rounded(most: int) -> Rounded:
    """Rounds `most` down to a readable limit. Rounding that again changes nothing."""
    if most >= UINT_MAX and most % INT_MAX == 0:
        return Rounded(INT_MAX, most // INT_MAX)
    if most > GRID_Y_MAX and most % GRID_Y_MAX == 0 and most < UINT_MAX:
        return Rounded(GRID_Y_MAX, most // GRID_Y_MAX)
    if most < INT_MAX // _MOST_DIVISOR:
        return Rounded(most)
    base = UINT_MAX if UINT_MAX * 3 // 4 < most <= UINT_MAX + 1 else INT_MAX
    factor = round(most / base) if most > UINT_MAX + 1 else 1
    divisor = max(round(base / most), 1)
    headroom = max(base * factor // divisor - most, 0)
    if headroom >= _LONGEST_PLAIN:
        headroom = 1 << (headroom - 1).bit_length()
    if factor > 1:
        is_near = headroom <= base // 16
        return Rounded(base, factor, 1, headroom) if is_near else Rounded(base, most // base)
    if headroom > base // divisor // (4 * divisor + 12):
        return Rounded(base, divisor=divisor + 1)
    return Rounded(base, 1, divisor, headroom)
