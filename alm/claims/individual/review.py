"""Every method on the claims as they were known at a date, and how each compares with what was then paid."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from alm.claims.individual import bayesian
from alm.claims.individual.claims import Claims
from alm.claims.individual.histories import Histories, by_claim, pooled, usual_period
from alm.claims.individual.link_ratios import glm_links, hierarchical_links
from alm.claims.individual.ratio import LateReports, late_reports
from alm.claims.individual.stack import Stack, fit_stack
from alm.claims.individual.unreported import Unreported, fit_unreported
from alm.claims.periods import MONTHS_IN, Period, month_end, months_of_run_out, period_label
from alm.claims.triangles.reserves import MOST_DRAWS
from esg.common.arrays import Floats
from esg.common.errors import InputError, bad_input
from esg.common.settings import Settings, parse_settings

_QUIET_DAYS = 28  # a file that ends so long before the valuation date lacks a month
_LEAST_REPRESENTED = 0.95
_NO_TAIL = 1.005


class ReviewSettings(Settings):
    period: Period | None = None
    """For link ratios and the ratio method. By default, the longest that gives five periods."""
    counts: Literal["poisson", "negative-binomial"] | None = None
    sizes: Literal["gamma", "lognormal", "pareto"] | None = None
    lags: Literal["exponential", "gamma", "lognormal", "weibull"] | None = None
    """With `counts` and `sizes`, a family to impose. By default each is chosen by AIC."""
    priors: dict[PositiveInt, tuple[PositiveFloat, PositiveFloat]] = Field(default_factory=dict)
    """By step, from 1: the mean and standard deviation of its link ratio."""
    effect_sd: float = Field(1.0, gt=0, le=3)
    """The prior standard deviation of the logarithm of a segment's multiple of the link ratio."""
    draws: int = Field(10_000, ge=100, le=MOST_DRAWS)
    seed: int = Field(1, ge=0, lt=2**32)


@dataclass(frozen=True)
class Estimate:
    """Undiscounted dollars. A part that the method does not give is NaN."""

    method: str
    reserve: float = np.nan
    open: float = np.nan
    unreported: float = np.nan
    due: float = np.nan  # what it expects to be paid by the end of the file


@dataclass(eq=False)
class ClaimsReview:
    """A method that the data cannot support is None, and a note says why."""

    known: Claims
    months: int  # in a period
    estimates: list[Estimate]
    notes: list[str]
    links: dict[str, Floats]  # by method: [step, segment]
    distributions: dict[str, Floats]  # by method: [draw]
    later: pd.Series | None = None  # from `paid_later`
    end: date | None = None  # of the file, if it runs on
    posterior: bayesian.BayesianLinks | None = None
    claim_predictions: pd.DataFrame | None = None
    unreported: list[Unreported] | None = None
    stack: Stack | None = None
    late: LateReports | None = None

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.estimates)[["method", "open", "unreported", "reserve"]]

    def backtest(self) -> pd.DataFrame | None:
        """Each method is judged on what it expects by the file's end, since later payments are unknown."""
        if self.later is None:
            return None
        parts = {"stack": "open", "ratio": "unreported", "simulation": "unreported"}
        rows = []
        for estimate in self.estimates:
            part = parts.get(estimate.method, "all")
            reserve = estimate.reserve if part == "all" else getattr(estimate, part)
            paid = float(self.later[["open", "unreported"] if part == "all" else [part]].sum())
            error = estimate.due / paid - 1 if paid else np.nan
            rows.append((estimate.method, part, reserve, estimate.due, paid, error))
        return pd.DataFrame(rows, columns=["method", "claims", "reserve", "due", "paid", "error"])

    @contextmanager
    def attempt(self, method: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            problem = error.problems[0]
            self.notes.append(f"No {method}: {'; '.join(filter(None, (problem.message, problem.fix)))}.")


def review_claims(claims: Claims, as_of: date, **choices: object) -> ClaimsReview:
    """`choices` are the fields of `ReviewSettings`."""
    settings = parse_settings(ReviewSettings, choices)
    if "effect_sd" in settings.model_fields_set and claims.segments.columns.empty:
        raise bad_input(
            "there are no segments to have effects", "add --segment, or leave it out", where="effect_sd"
        )
    known, notes = _known_at(claims, as_of)
    months = MONTHS_IN[settings.period] if settings.period else usual_period(known)
    review = ClaimsReview(known, months, [], notes, {}, {})
    window = max(claims.now - known.now, 0)
    streams = np.random.default_rng(settings.seed).spawn(3)
    _link_ratios(review, settings, window / known.ticks_a_month / months, streams[:2])
    with review.attempt("stack"):
        _stack(review, settings.seed, window)
    with review.attempt("simulation of unreported claims"):
        _simulation(review, settings, window, streams[2])
    if not review.estimates:
        raise bad_input("no method can run on these claims", " ".join(review.notes[len(claims.notes) :]))
    if window:
        review.later, review.end = paid_later(claims, known), claims.last_date
    return review


def _known_at(claims: Claims, as_of: date) -> tuple[Claims, list[str]]:
    known, notes = claims.as_of(as_of), list(claims.notes)
    if not np.any(known.amounts > 0):
        raise bad_input(f"nothing was paid by {as_of}", "use a later date", where="as of")
    if (quiet := (as_of - claims.last_date).days) >= _QUIET_DAYS:
        last = month_end(int(claims.months(claims.now)))
        raise bad_input(
            f"the file ends {quiet:,} days before {as_of}", f"use {last} or earlier", where="as of"
        )
    end = int(known.months(known.now))
    if run_out := months_of_run_out(known.months(known.incurred), known.months(known.reported), end):
        fix = f"use {month_end(end - run_out)}, and the later payments will test the methods"
        raise bad_input(f"no claim is incurred in the {run_out} months to {as_of}", fix, where="as of")
    if not known.closings_given and known.quiet_ticks:
        notes.append(
            f"With no closing dates, a claim counts as closed {known.quiet_ticks:,} "
            f"{'days' if known.daily else 'months'} after its last payment."
        )
    if quiet > 6:
        notes.append(
            f"The file ends on {claims.last_date}. If it lacks payments since, every reserve is too low."
        )
    if known.whole_from > known.months(known.incurred.min()):
        notes.append(
            f"Payments begin in {period_label(known.whole_from, 1)}, after the oldest claims. Link ratios "
            "use an estimate of what those were paid before; counts and report lags use only the later "
            "claims."
        )
    if 0 < known.closed_weights.sum() < _LEAST_REPRESENTED * len(known):
        notes.append(
            f"Closed claims represent about {known.closed_weights.sum() / len(known):.0%} of those reported. "
            "The rest take longer than the history shows, so the stack and the simulation may run low."
        )
    return known, notes


def _link_ratios(
    review: ClaimsReview, settings: ReviewSettings, periods: float, streams: list[np.random.Generator]
) -> None:
    known, single = review.known, by_claim(review.known, review.months)
    if extra := [step for step in settings.priors if step > single.steps]:
        raise bad_input(f"there is no step {extra[0]}", f"the claims have {single.steps}", where="priors")
    # A ratio cannot develop a claim from nothing. If any is first paid at a later lag, pool the claims.
    from_nothing = np.any((single.values[:, 0] == 0) & (single.latest != 0)) or np.any(single.values < 0)
    whole = known.whole_from == known.months(known.incurred.min())
    histories = single if whole and not from_nothing else pooled(known, review.months)
    priors = {step: bayesian.Prior.with_moments(*moments) for step, moments in settings.priors.items()}

    def add(method: str, units: Histories, links: Floats) -> None:
        review.links[method] = links
        review.estimates.append(
            Estimate(method, float(units.unpaid(links).sum()), due=float(units.unpaid(links, periods).sum()))
        )

    with review.attempt("link ratios"):
        triangle = histories.by_origin()
        if not triangle.steps or any(triangle.step(s).prior.sum() <= 0 for s in range(triangle.steps)):
            raise bad_input("some lag has no payments to develop from", "use another --period")
        names, slow = np.array(known.segment_names), histories.starts.any(axis=0)
        if slow.any():
            review.notes.append(
                f"No period of {'; '.join(names[slow])} is paid anything at first. Link ratios by segment "
                "start such periods at the mean first payments of the three before."
            )
        started = histories.segment[(histories.ages == 0) & (histories.latest > 0)]
        if idle := list(np.delete(names, [*started, *np.flatnonzero(slow)])):
            review.notes.append(
                f"The newest period has nothing paid in {'; '.join(idle)}. Link ratios reserve nothing "
                "there, and so run low."
            )
        add("chain-ladder", triangle, glm_links(triangle))
        if (last := review.links["chain-ladder"][-1, 0]) > _NO_TAIL:
            review.notes.append(
                f"Payments still grew {last - 1:.1%} at the last lag. Link ratios reserve nothing later."
            )
        add("glm", histories, glm_links(histories))
        add("hierarchical", histories, hierarchical_links(histories))
        with review.attempt("Bayesian link ratios"):
            model = review.posterior = bayesian.fit_bayesian(
                histories, priors, settings.effect_sd, streams[0]
            )
            add("bayesian", histories, model.links)
            review.distributions["bayesian"] = bayesian.simulate_reserve(
                histories, model, settings.draws, streams[0]
            )
            # A prior for pooled link ratios says nothing of a single claim's.
            own = priors if histories is single else {}
            each = bayesian.predict_claims(known, review.months, settings.effect_sd, own, streams[1])
            review.claim_predictions = each[0] if each else None
            if not model.converged or (each and not each[1].converged):
                review.notes.append("The sampler failed its checks: do not rely on the Bayesian figures.")


def _paid_of_reports(known: Claims, reports: Floats, window: int) -> float:
    """`reports` is [tick from 1], the cost of the claims reported in it."""
    reports = reports[:window]
    return float(reports @ known.settled_within(window - 1 - np.arange(len(reports))))


def _stack(review: ClaimsReview, seed: int, window: int) -> None:
    known = review.known
    stack = review.stack = fit_stack(known, seed)
    on_open = Estimate("stack", open=float(stack.unpaid.sum()), due=stack.paid_within(window))
    own = found = [on_open] * bool(len(stack.open))
    with review.attempt("ratio method"):
        ultimates = known.paid + np.bincount(stack.open, stack.unpaid, len(known))
        late = review.late = late_reports(known, ultimates, review.months)
        ticks = round(review.months * known.ticks_a_month)
        due = _paid_of_reports(known, np.repeat(late.ahead / ticks, ticks), window)
        both = Estimate(
            "stack-and-ratio", on_open.open + late.total, on_open.open, late.total, on_open.due + due
        )
        found = [both, *own, Estimate("ratio", unreported=late.total, due=due)]
    review.estimates += found


def _simulation(
    review: ClaimsReview, settings: ReviewSettings, window: int, stream: np.random.Generator
) -> None:
    models = review.unreported = fit_unreported(review.known, settings.counts, settings.sizes, settings.lags)
    if len(models) < len(review.known.segment_names):
        review.notes.append("A segment has too few closed claims, so one simulation covers them all.")
    if names := [model.name for model in models if model.by_lag]:
        review.notes.append(
            f"Size moves with the report lag ({'; '.join(names)}), so the simulation weights sizes by it."
        )
    if names := [model.name for model in models if model.rescaled]:
        review.notes.append(
            f"The best-fitting sizes miss the claims' own mean ({'; '.join(names)}), and are scaled to it. "
            "Segments may fit better."
        )
    review.distributions["simulation"] = np.sum([m.simulate(settings.draws, stream) for m in models], axis=0)
    due = sum(_paid_of_reports(review.known, m.mean * m.reports_ahead(window), window) for m in models)
    review.estimates.append(Estimate("simulation", unreported=sum(m.mean for m in models), due=due))


def paid_later(claims: Claims, known: Claims) -> pd.Series:
    """The claims that were open or unreported: how many, and what the file shows them paid since."""
    after = np.bincount(claims.payee, claims.amounts * (claims.paid_on > known.now), len(claims))
    reported = claims.reported <= known.now
    unreported = (claims.incurred <= known.now) & ~reported
    return pd.Series({
        "open_claims": known.is_open.sum(), "open": after[reported].sum(),
        "unreported_claims": unreported.sum(), "unreported": after[unreported].sum(),
    })  # fmt: skip
