"""Reports on an economy: its calibration, its targets, its validation and its backtest."""
