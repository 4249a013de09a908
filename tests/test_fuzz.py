import random

import pytest

from tests.fuzz import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_the_first_cases_of_each_fuzzer_pass(target, tmp_path):
    for seed in range(100):
        TARGETS[target](random.Random(seed), tmp_path)
