"""The accounts at the valuation date, which no scenario has yet touched."""

import pandas as pd

from alm.study.results import Results

ACCOUNTING_LIABILITY = {"gasb": "GASB's total OPEB liability", "asc": "the APBO under ASC 715-60"}


def opening_balances(results: Results) -> pd.DataFrame:
    """A row for each reported mix. Computed afresh, since a run keeps its accounts in single precision."""
    statements = results.engine(results.inputs.market.today).statements
    rows = {
        results.names[position]: {
            line: values[0, 0] for line, values in (books.flows | books.balances).items()
        }
        for position, books in statements.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("mix")
