#!/usr/bin/env python3
# mypy: disable-error-code="import-not-found,import-untyped"
"""Record samples with SciPy's answers, which the tests hold `study`'s statistics against.

    pip install scipy statsmodels
    scripts/record_scipy.py > crates/study/tests/study/scipy.jsonl

Each line is one case. SciPy has no Holm correction, so that comes from statsmodels. NaN is written as null.
"""

import json
import math
import random
import warnings
from collections.abc import Callable, Iterable

import numpy
import scipy
import statsmodels
from scipy import stats
from statsmodels.stats.multitest import multipletests

RANDOM = random.Random(7)
SHAPES: dict[str, Callable[[float], float]] = {
    "distinct": lambda shift: round(RANDOM.gauss(shift, 1), 6),
    "tied": lambda shift: round(RANDOM.gauss(shift, 1.5)),
    "saturated": lambda shift: min(100, round(RANDOM.gauss(100 + shift, 1))),
    "skewed": lambda shift: round(RANDOM.lognormvariate(8 + shift, 2)),
    "constant": lambda shift: 0.1 + shift,
}


def sample(shape: str, size: int, shift: float = 0) -> list[float]:
    return [SHAPES[shape](shift) for _ in range(size)]


def record(statistic: str, given: object, answer: Iterable[float]) -> None:
    figures = [float(figure) if math.isfinite(figure) else None for figure in answer]
    print(json.dumps({"statistic": statistic, "given": given, "answer": figures}, separators=(",", ":")))


def describe(values: list[float], alpha: float) -> None:
    mean = numpy.mean(values)
    reach = stats.t.interval(1 - alpha, len(values) - 1)[1] * stats.sem(values)
    median = stats.quantile_test(values).confidence_interval(1 - alpha)
    quartiles = numpy.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    answer = [mean, numpy.std(values, ddof=1), mean - reach, mean + reach, *quartiles, *median]
    record("describe", [values, alpha], answer)


def mann_whitney(first: list[float], second: list[float]) -> None:
    u, p = stats.mannwhitneyu(first, second)
    record("mann_whitney", [first, second], [u, p, u / (len(first) * len(second))])


def samples(shape: str) -> None:
    for size, alpha in [(1, 0.05), (2, 0.05), (5, 0.05), (6, 0.05), (11, 0.01), (30, 0.05), (31, 0.1)]:
        describe(sample(shape, size), alpha)
    for first, second in [(1, 1), (3, 3), (2, 9), (8, 8), (8, 40), (9, 9), (30, 30), (30, 17)]:
        for shift in [0, -1, 4]:
            mann_whitney(sample(shape, first, shift), sample(shape, second))
    for size in [2, 6, 13, 14, 50, 51]:
        for shift in [0, 1]:
            differences = [round(a - b, 6) for a, b in zip(sample(shape, size, shift), sample(shape, size))]
            record("wilcoxon", differences, stats.wilcoxon(differences))
    for blocks, treatments in [(2, 3), (5, 4), (16, 7)]:
        for step in [0, 0.4]:
            columns = [sample(shape, blocks, step * treatment) for treatment in range(treatments)]
            rows = list(zip(*columns))
            ranks = stats.rankdata(rows, axis=1).mean(axis=0)
            record("friedman", rows, [*stats.friedmanchisquare(*columns), *ranks])
    for size in [3, 5, 16]:
        sizes = sorted(sample("tied", size))
        figures = [sample(shape, 1, -own)[0] for own in sizes]
        record("spearman", [sizes, figures], stats.spearmanr(sizes, figures))


def rates() -> None:
    for first, second in [(1, 1), (4, 4), (5, 12), (30, 30), (1000, 900)]:
        counts = [sorted({0, 1, trials // 2, trials * 4 // 5, trials}) for trials in (first, second)]
        for a in counts[0]:
            record("wilson", [a, first], stats.binomtest(a, first).proportion_ci(method="wilson"))
            for b in counts[1]:
                answer = stats.fisher_exact([[a, first - a], [b, second - b]])
                record("fisher", [[a, first], [b, second]], answer)


def main() -> None:
    warnings.simplefilter("ignore")
    record("versions", {"scipy": scipy.__version__, "statsmodels": statsmodels.__version__}, [])
    for shape in SHAPES:
        samples(shape)
    mann_whitney(sample("constant", 30), sample("tied", 30))
    rates()
    families = [[round(RANDOM.random() ** 6, 8) for _ in range(size)] for size in [1, 3, 10, 45]]
    for family in [*families, [0.01, 0.01, 0.01], [1.0, 0.0, 0.02, 1.0, 0.02]]:
        record("holm", family, multipletests(family, method="holm")[1])


if __name__ == "__main__":
    main()
