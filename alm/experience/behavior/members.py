"""Members as the model knows them, and their decisions year after year."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from alm.experience.behavior.model import ENROLLED, NONE, BehaviorModel, Context, draw_types
from esg.common.arrays import Floats, Ints

if TYPE_CHECKING:  # a study needs no part of the fitting, which is slow to import
    from alm.experience.behavior.fitting import Fitted
    from alm.experience.behavior.panel import Panel

_MOST_JOINERS = 1000
_STRAY_DECLINES = 0.02  # a file of enrollees alone has a few who left within their first year


@dataclass(frozen=True, eq=False)
class Members:
    """Arrays by member, as they stand at the start of the first year ahead. None identifies anyone."""

    row: Ints  # their last row in the history's file
    age: Floats
    sex: Floats
    balance: Floats
    last: Ints  # [member, decision]; all NONE for one who is only now deciding whether to join
    before: Ints
    chances: Floats  # [member, type]
    leaning: Floats  # [member, choice]
    first_leaning: Floats  # the same in the year of joining

    def __len__(self) -> int:
        return len(self.row)

    def take(self, rows: np.ndarray) -> "Members":
        return Members(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Behavior:
    """All that a study needs."""

    model: BehaviorModel
    year: int  # the last of the history
    current: Members  # those with a row in that year
    joiners: Members  # a sample of those who came in during the history, as they were then
    knows_take_up: bool  # the history shows some who declined at the outset

    @property
    def enrolled(self) -> Members:
        if self.model.structure.position(ENROLLED) is None:
            return self.current
        return self.current.take(self.current.last[:, 0] == 1)


def describe_members(fitted: "Fitted", panel: "Panel") -> Behavior:
    later, first = (fitted.leaning(panel, first).T for first in (False, True))
    every = Members(
        panel.row_numbers,
        panel.age + 1,
        panel.sex,
        panel.balance,
        panel.codes,
        panel.context.last,
        fitted.type_chances(panel),
        later,
        first,
    )
    joining = panel.context.joining
    rows = np.flatnonzero(joining if joining.any() else panel.is_first)
    declines = (panel.codes[joining, 0] == 0).sum() * (panel.structure.position(ENROLLED) is not None)
    declined = bool(declines > _STRAY_DECLINES * joining.sum())
    joiners = every.take(rows[:: -(-len(rows) // _MOST_JOINERS)])
    joiners = replace(
        joiners,
        age=joiners.age - 1,
        balance=np.full(len(joiners), np.nan),
        last=np.full(joiners.last.shape, NONE),
        before=np.full(joiners.last.shape, NONE),
        chances=np.tile(fitted.model.shares, (len(joiners), 1)),
    )
    return Behavior(fitted.model, panel.years[1], every.take(panel.year == panel.years[1]), joiners, declined)


def roll_forward(
    model: BehaviorModel,
    members: Members,
    increases: Floats,
    rng: np.random.Generator,
    *,
    enroll_first: bool = False,
) -> Iterator[Ints]:
    """Yield each year's decisions [member, decision], given premium increases [year, member or 1].

    A member's type is drawn once and kept. Traits stay as they last were, age moves on, and no one dies.
    With `enroll_first`, everyone is enrolled in the first year.
    """
    types, last, before = draw_types(members.chances, rng.random(len(members))), members.last, members.before
    joining = (last == NONE).all(axis=1)
    later = np.ascontiguousarray(members.leaning.T)
    for year, increase in enumerate(increases):
        first = joining & (year == 0)
        context = Context(
            members.age + year, np.broadcast_to(increase, len(members)), 1 - first, first, last, before
        )
        uniforms = rng.random(last.T.shape)
        if enroll_first and year == 0 and model.structure.position(ENROLLED) is not None:
            uniforms[0] = np.inf
        leaning = np.where(first, members.first_leaning.T, later) if year == 0 else later
        before, last = last, model.draw(context, leaning, types, uniforms)
        yield last
