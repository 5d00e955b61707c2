"""Scenario files in and out: CSV, Parquet, Excel and the Academy's folder of one file a series."""

from esg.files.reading import ScenarioFile, read_sample, read_scenarios
from esg.files.writing import export

__all__ = ["ScenarioFile", "export", "read_sample", "read_scenarios"]
