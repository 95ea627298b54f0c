"""Optimal strategies for isogeny walks."""

from typing import NamedTuple


class Strategy(NamedTuple):
    steps: list[int]
    """How many times to multiply the newest point by the degree, in the order in which the walk asks."""
    points: int
    """The most that the walk holds at once."""


def optimal_strategy(leaves: int, multiplication_cost: int, evaluation_cost: int) -> Strategy:
    costs, strategies = [0, 0], [Strategy([], 1)] * 2
    for height in range(2, leaves + 1):
        cost, count = min(
            (costs[height - n] + costs[n] + n * multiplication_cost + (height - n) * evaluation_cost, n)
            for n in range(1, height)
        )
        first, second = strategies[height - count], strategies[count]
        costs.append(cost)
        strategies.append(Strategy([count, *first.steps, *second.steps], max(first.points + 1, second.points)))
    return strategies[leaves]
