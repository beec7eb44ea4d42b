"""Does memory let a small model match a large one? See docs/experiments.md."""

from evals.experiments.config import Options, load_config
from evals.experiments.grid import Experiment, run

__all__ = ["Experiment", "Options", "load_config", "run"]
