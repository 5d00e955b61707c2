"""The whole comparison, on invented data whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from alm import study_experience
from alm.experience.folds import deal, simplest_adequate
from tests.experience import invented


def fit(saved, frame, **options):
    return study_experience(saved(frame.drop(columns="true_rate", errors="ignore")), folds=3, **options).fit


def errors_from(truth, rates, frame, by):
    """Each group's fitted events less its true ones, in standard deviations of its count."""
    true, fitted = (
        (frame["exposure"] * r).groupby([frame[name] for name in by]).sum() for r in (truth, rates)
    )
    return ((fitted - true) / np.sqrt(true)).abs()


def test_a_planted_effect_is_recovered(saved):
    frame = invented.cells(1500, 200, lambda f: np.where(f["job"] == "field", 1.5, 1.0))
    found = fit(saved, frame)
    assert found.chosen in ("lasso", "elastic_net", "ridge", "glm")
    assert errors_from(frame["true_rate"], found.rates(), frame, ["job"]).max() < 4
    assert found.importance.idxmax() == "job"
    assert found.interactions["p_value"].min() > 0.01
    tests = found.coefficients.set_index("term")["covariate_p_value"]
    assert tests.filter(like="job").max() < 1e-6 < tests.filter(like="region").min()


def test_boosting_finds_an_interaction_that_the_glm_cannot(saved):
    frame = invented.cells(
        1500, 200, lambda f: np.where((f["region"] == "north") == (f["sex"] == "M"), 1.4, 0.8)
    )
    found = fit(saved, frame)
    assert found.chosen == "boosting"
    # Stopping early shrinks an effect toward none, so boosting recovers most of it rather than all.
    high = frame["true_rate"] > frame["expected_rate"]
    for method, least, most in ((None, 0.75, 1.1), ("glm", -0.1, 0.1)):
        logs = np.log(found.rates(method) / frame["expected_rate"])
        assert least < (logs[high].mean() - logs[~high].mean()) / np.log(1.4 / 0.8) < most
    assert set(found.interactions.iloc[0][["first", "second"]]) == {"region", "sex"}
    told = fit(saved, frame, interactions=[("region", "sex")])
    assert told.chosen != "boosting"
    assert errors_from(frame["true_rate"], told.rates(), frame, ["region", "sex"]).max() < 4


@pytest.mark.parametrize(("exposure", "effect"), [(200, 1.0), (0.5, 1.2)], ids=["no effect", "thin data"])
def test_the_table_stands_without_evidence(saved, exposure, effect):
    frame = invented.cells(600, exposure, lambda f: effect)
    found = fit(saved, frame)
    moved, trusting = (
        np.abs(found.rates(name) / frame["expected_rate"] - 1).mean() for name in (None, "glm")
    )
    assert moved < trusting / 2
    assert moved < 1 / np.sqrt(frame["events"].sum())


def test_row_order_does_not_matter_and_rows_without_exposure_get_rates(saved):
    frame = invented.cells(200, 300, lambda f: np.where(f["job"] == "field", 1.6, 1.0))
    extra = frame.head(3).assign(
        exposure=0,
        events=0,
        job=["field", "office", "never seen"],
        age=70,
        sex="M",
        region="north",
        pay=6e4,
        expected_rate=0.01,
    )
    frame = pd.concat([frame, extra], ignore_index=True)
    order = np.random.default_rng(0).permutation(len(frame))
    first, second = fit(saved, frame), fit(saved, frame.iloc[order])
    assert second.fitted["fitted_rate"].to_numpy() == pytest.approx(
        first.fitted["fitted_rate"].to_numpy()[order]
    )
    assert second.methods["holdout_deviance"].to_numpy() == pytest.approx(
        first.methods["holdout_deviance"].to_numpy()
    )
    field, office, unseen = first.rates("glm")[-3:]
    assert office < unseen < field


def test_two_large_cells_are_enough(saved):
    frame = pd.DataFrame({"sex": ["M", "F"], "exposure": 1e5, "events": [3000, 1400], "expected_rate": 0.02})
    assert fit(saved, frame).fitted["fitted_rate"].to_numpy() == pytest.approx([0.03, 0.014], rel=0.02)


def test_participation_stays_a_probability_and_no_events_is_no_crash(saved):
    frame = pd.DataFrame({"tier": ["a", "b"], "exposure": 400, "events": [400, 240], "expected_rate": 0.8})
    rates = fit(saved, frame).fitted["fitted_rate"]
    assert 0.97 < rates[0] <= 1
    assert rates[1] == pytest.approx(0.6, abs=0.025)
    found = fit(saved, frame.assign(events=0, expected_rate=0.01))
    assert found.rates() == pytest.approx([0.01, 0.01])
    assert np.isfinite(found.methods["holdout_deviance"]).all()


def test_a_member_is_never_on_both_sides_of_a_fold():
    members = np.random.default_rng(0).integers(0, 300, 2000)
    folds = pd.Series(deal(members, 5, np.random.default_rng(1))).groupby(members)
    assert (folds.nunique() == 1).all()
    assert np.ptp(folds.first().value_counts()) <= 1


def test_the_simpler_method_wins_unless_the_gap_passes_its_error():
    noise = np.random.default_rng(0).standard_normal(10_000)
    noise = (noise - noise.mean()) / noise.std()  # so the error of a sum is 100
    for gap, chosen in ((90, "simple"), (110, "flexible")):
        losses = {"simple": 5 + noise + gap / 10_000, "flexible": np.full(10_000, 5.0)}
        assert simplest_adequate(losses, np.arange(10_000), 1.0)[0] == chosen
