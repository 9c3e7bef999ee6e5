"""Two sorted streams, side by side."""

import pytest

from scrapeline.datasets.pairing import paired


@pytest.mark.parametrize("left", [[], [0], [0, 2, 4], [3, 4, 5, 6]])
@pytest.mark.parametrize("right", [[], [0], [1, 2], [4, 7, 8]])
def test_each_item_comes_once_and_in_order_whichever_stream_ends_first(left, right):
    expected = [(n if n in left else None, n if n in right else None) for n in sorted({*left, *right})]
    assert list(paired(left, right, int, int)) == expected
