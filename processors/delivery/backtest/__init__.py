"""The backtest: what a project's sessions would have been told."""
