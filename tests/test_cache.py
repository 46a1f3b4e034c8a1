"""Plans are made once, and take a bounded amount of memory."""

import numpy as np
from gblur._cache import MOST_BYTES, remembered


def counted(size):
    made = []
    return remembered(lambda *values: made.append(values), lambda _: size), made


def test_lists_and_arrays_are_remembered_as_tuples():
    recall, made = counted(0)
    for value in ([1, 2], (1, 2), np.array([1, 2])):
        recall(value)
    assert made == [((1, 2),)]


def test_large_results_stay_until_they_fill_the_cache():
    recall, made = counted(MOST_BYTES // 2)
    for value in "ababca":
        recall(value)
    assert made == [("a",), ("b",), ("c",), ("a",)]
