import numpy as np

from hhv_trainer import predict


def test_cells_as_papers_print_them():
    def answers(carbon):
        rest = {"H (db)": [6.0] * len(carbon), "N (db)": [0.4] * len(carbon)}
        return predict("biomass", {"C (db)": carbon, **rest}).value

    printed = answers(["48.2 ± 0.3a", "48.2bc", "48.2 (0.4)", "48.2ᵃ", "48.2 ad", "48a"])
    assert (printed[:4] == answers([48.2])).all() and np.isnan(printed[4:]).all()
