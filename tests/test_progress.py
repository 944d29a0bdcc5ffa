import pytest

from maxent_sdm import progress


@pytest.fixture
def bars():
    """The label and the items of each bar that was drawn."""
    drawn = []

    def draw(items, label, total):
        shown = []
        drawn.append((label, shown))
        for item in items:
            shown.append(item)
            yield item

    token = progress.display.set(draw)
    yield drawn
    progress.display.reset(token)


def take_steps(monkeypatch, seconds_each):
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    taken = []
    for step in progress.tracked_if_slow(range(5), "Reading"):
        clock[0] += seconds_each
        taken.append(step)
    return taken


def test_quick_steps_draw_no_bar(bars, monkeypatch):
    assert take_steps(monkeypatch, 0.01) == [0, 1, 2, 3, 4]
    assert bars == []


def test_slow_steps_draw_a_bar_for_those_that_remain(bars, monkeypatch):
    assert take_steps(monkeypatch, 0.3) == [0, 1, 2, 3, 4]
    assert bars == [("Reading", [2, 3, 4])]


def test_work_inside_a_bar_draws_no_second_one(bars):
    inner = [list(progress.tracked("ab", "Inner", 2)) for _ in progress.tracked(range(2), "Outer", 2)]
    assert inner == [["a", "b"], ["a", "b"]]
    assert bars == [("Outer", [0, 1])]
