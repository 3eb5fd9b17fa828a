"""Seeded sizes of the kinds that people bring, for cases that nobody tuned."""

import math
import random


class Dice(random.Random):
    def scale(self, low: float, high: float) -> int:
        """Each power of two between the limits is equally likely."""
        return round(math.exp(self.uniform(math.log(low), math.log(high))))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def extent(self, low: int, high: int) -> int:
        """A power of two, a round number or any number."""
        size = self.scale(low, high)
        power = 1 << (size.bit_length() - 1)
        step = max(1, power // 4)
        return max(low, self.choice((power, size // step * step, size)))

    def transform_length(self, low: int, high: int) -> int:
        """A power of two, a product of small primes or any number."""
        size = self.extent(low, high)
        if self.chance(0.6):
            return size
        length = 1
        while length < low or 2 * length <= size:
            length *= self.choices((2, 3, 5, 7, 11, 13), weights=(40, 24, 24, 6, 3, 3))[0]
        return length if length <= high else size

    def threads(self, cores: int) -> int:
        return cores if self.chance(0.25) else 1
