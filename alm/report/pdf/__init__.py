"""The PDF. Python measures and decides the layout; `report.typ` sets it from JSON."""
