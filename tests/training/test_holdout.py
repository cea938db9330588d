import numpy as np

from app.training.examples import Examples
from app.training.holdout import choose_holdout


def examples(x, target=None, times=None):
    target = np.arange(len(x)) % 2 if target is None else target
    return Examples({"x": np.array(x, float)}, np.array(target, float), np.ones(len(x)), times)


def test_the_latest_rows_are_held_out_and_a_day_is_not_parted():
    times = np.arange(200) // 7.0
    (held,) = choose_holdout(examples(np.arange(200), times=times), True).splits
    assert times[held].min() > times[~held].max()
    assert 33 <= held.sum() <= 47


def test_copies_of_a_row_stay_on_one_side():
    x = np.tile(np.arange(1_000), 3)
    (held,) = choose_holdout(examples(x), True).splits
    assert held.sum() == 600
    assert not set(x[held]) & set(x[~held])


def test_rows_of_a_few_patterns_are_no_copies():
    x = np.arange(2_000) % 4
    (held,) = choose_holdout(examples(x), True).splits
    assert np.bincount(x[held]).tolist() == [100] * 4


def test_the_order_of_the_file_does_not_matter():
    x = np.arange(1_500)
    forwards, backwards = (choose_holdout(examples(rows, rows % 2), True).splits[0] for rows in (x, x[::-1]))
    assert (forwards == backwards[::-1]).all()


def test_a_small_table_is_cross_validated_with_its_rare_class_spread():
    target = np.arange(100) < 5
    splits = choose_holdout(examples(np.arange(100), target), True).splits
    assert (np.sum(splits, axis=0) == 1).all()
    assert [target[split].sum() for split in splits] == [1] * 5


def test_too_few_rows_give_no_hold_out():
    assert choose_holdout(examples(np.arange(100), np.arange(100) < 2), True).splits == ()
