"""A model of one layer, whose plots have one value."""

import numpy as np

from ruyi.widgets.parts.plots import new_plot, show_range


def test_a_lone_value_gets_an_axis_of_whole_numbers(qtbot):
    qtbot.addWidget(plot := new_plot("SQNR"))
    show_range(plot, 1, np.array([36.2]))
    low, high = plot.viewRange()[1]
    assert low < 36.2 < high and high - low > 1
