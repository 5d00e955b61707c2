"""One group's terms and assumptions, resolved into tables by sex, age and service."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np

from alm.plan.bands import OLDEST
from alm.plan.lookup import YEARS, Lookup, read_by, read_rates
from alm.plan.mortality import Mortality, read_improvement, read_mortality
from alm.plan.settings import Rule, TermsSettings
from alm.plan.sources import Sources, required
from alm.plan.streams import Stream, StudyTrends, read_streams, short_form_streams
from alm.plan.usage import Usage
from esg.common.arrays import Bools, Floats, Ints
from esg.common.errors import Problems, bad_input

NEVER = 1000  # an age that no one reaches
_AGE, _SERVICE = np.meshgrid(YEARS, YEARS, indexing="ij")


def meets(rules: tuple[Rule, ...]) -> Bools:
    """Who meets any rule: [age, service]."""
    met = np.zeros(_AGE.shape, dtype=bool)
    for rule in rules:
        met |= (rule.age <= _AGE) & (rule.service <= _SERVICE) & (rule.points <= _AGE + _SERVICE)
    return met


def first_age(rules: tuple[Rule, ...]) -> Ints:
    """The age at which someone who has left first meets a rule, by service."""
    met = meets(rules)
    return np.where(met.any(axis=0), met.argmax(axis=0), NEVER)


def years_until(met: Bools) -> Ints:
    """Years of further work until `met` holds: [age, service]."""
    years = np.where(met, 0, OLDEST)
    for age in range(OLDEST - 1, -1, -1):
        years[age, :-1] = np.where(met[age, :-1], 0, np.minimum(years[age + 1, 1:] + 1, OLDEST))
    return years


@dataclass(frozen=True)
class Terms:
    settings: TermsSettings
    streams: tuple[Stream, ...]
    active_mortality: Mortality
    mortality: Mortality
    disabled_mortality: Mortality
    retirement: Floats  # [sex, age, service], zero where the decrement does not apply
    turnover: Floats
    disability: Floats
    raises: Floats
    spouse_coverage: Floats  # [member's sex]
    spouse_older_by: Ints  # [member's sex]
    usage: Usage | None = None  # from fitted behavior

    @cached_property
    def deferred_start(self) -> Ints:
        """The age at which a deferred member starts, by service."""
        return first_age(self.settings.eligibility or ())

    @cached_property
    def free_from(self) -> Ints:
        """The age at which the premium is waived, by service."""
        return first_age(self.settings.premium_waiver)

    @cached_property
    def years_to_eligibility(self) -> Ints:
        return years_until(meets((*(self.settings.eligibility or ()), *self.settings.early_eligibility)))

    @cached_property
    def service_that_counts(self) -> Ints:
        """The least service that earns the same benefits: [age at which cover starts, service]."""
        scales = np.array([stream.by_service for stream in self.streams])
        changed = np.diff(np.maximum(self.free_from, _AGE), axis=1) != 0
        changed |= (np.diff(scales, axis=1) != 0).any(axis=0)
        return np.maximum.accumulate(np.pad(changed, ((0, 0), (1, 0))) * _SERVICE, axis=1)


class TermsReader:
    """Reads a group's tables one setting at a time, so that every problem is found."""

    def __init__(
        self, settings: TermsSettings, keys: dict[str, str], sources: Sources, problems: Problems, when: date
    ) -> None:
        self.settings, self.sources, self.problems, self.when = settings, sources, problems, when
        self.keys = keys  # each setting's full name in the study file

    def mortality(self) -> dict[str, Mortality]:
        improvement, tables = None, {}
        with self.problems.gather(self.keys["improvement"]):
            improvement = read_improvement(self.settings.improvement, self.sources)
        for name, part in (
            ("mortality", "retiree"),
            ("active_mortality", "employee"),
            ("disabled_mortality", "disabled"),
        ):
            given = name if getattr(self.settings, name) else "mortality"
            with self.problems.gather(self.keys[given]):
                table = required(getattr(self.settings, given), self.keys[given], '"PubT.H-2010"')
                tables[name] = read_mortality(table, part, improvement, self.sources, self.when)
        return tables

    def decrements(self, has_actives: bool, pay_growth: float) -> dict[str, Floats]:
        settings = self.settings
        unreduced = meets(settings.eligibility or ())
        reduced = meets(settings.early_eligibility) & ~unreduced
        to_retirement = years_until(unreduced)

        def rates(name: str, default: float = 0.0, **limits: Any) -> Floats:
            with self.problems.gather(self.keys[name]):
                lookups = getattr(settings, name) or (Lookup(value=default),)
                return read_rates(lookups, self.sources, to_retirement, **limits)
            return np.zeros((2, *_AGE.shape))

        for needed, name, example in (
            (has_actives, "eligibility", "[{ age = 55, service = 10 }]"),
            (has_actives, "retirement", '"retirement.csv"'),
            (settings.early_eligibility, "early_retirement", '"early.csv"'),
            (settings.spouse_ends_with_retiree, "coverage_ends", "65"),
            (settings.disability_service, "disability", '"disability.csv"'),
            (
                settings.participation_when_free is not None and not settings.waive_premium_if_disabled,
                "premium_waiver",
                "[{ age = 60 }], or remove participation_when_free",
            ),
            (settings.early_retirement, "early_eligibility", "[{ age = 50, service = 10 }]"),
        ):
            with self.problems.gather():
                if needed:
                    required(getattr(settings, name) or None, self.keys[name], example)
        return {
            "retirement": rates("retirement", below=0) * unreduced
            + rates("early_retirement", below=0) * reduced,
            "turnover": rates("turnover") * ~(unreduced | reduced),
            "disability": rates("disability") * ~(unreduced | reduced),
            "raises": rates("salary_scale", pay_growth, low=-0.1, high=0.5),
        }

    def spouses(self) -> dict[str, Any]:
        found = {}
        for name, low, high in (("spouse_coverage", 0, 1), ("husband_older_by", -10, 10)):
            with self.problems.gather(self.keys[name]):
                values = read_by("age", getattr(self.settings, name), self.sources, low, high).extended()
                if np.ptp(values, axis=1).any() or (high > 1 and (values % 1).any()):
                    fix = "give a number, or { male = ..., female = ... }; ages are whole years"
                    raise bad_input("this takes one value for each sex", fix)
                found[name] = values[:, 0]
        older = found.pop("husband_older_by", np.zeros(2)).astype(int) * np.array([-1, 1])
        return {**found, "spouse_older_by": older}

    def streams(self, trends: StudyTrends, enrolled: Floats) -> tuple[Stream, ...]:
        listed = [(self.keys[name], stream) for name, stream in short_form_streams(self.settings, trends)]
        listed += [(f"{self.keys['streams']}[{n}]", s) for n, s in enumerate(self.settings.streams, 1)]
        if all(stream.kind != "cost" for _, stream in listed):
            self.problems.add("the plan pays nothing", 'add costs = "costs.csv"', where=self.keys["costs"])
        if self.settings.without_part_a and all(stream.part_a is not False for _, stream in listed):
            fix = "add a stream with part_a = false for their costs"
            self.problems.add(
                "no stream prices members without Part A", fix, where=self.keys["without_part_a"]
            )
        streams: list[Stream] = []
        for key, stream in listed:
            with self.problems.gather(key):
                streams += read_streams(stream, self.settings, trends, enrolled, self.sources, self.when)
        return tuple(streams)
