"""GPU kernel tuning from Python. ktune-python(3) is the manual."""

from .config import Config, Launch, Match, Value
from .errors import Error, InputError, MachineError, NonePassed, TuningWarning
from .online import Online
from .tuner import Outcome, Progress, Tuner

__all__ = [
    "Config",
    "Error",
    "InputError",
    "Launch",
    "MachineError",
    "Match",
    "NonePassed",
    "Online",
    "Outcome",
    "Progress",
    "Tuner",
    "TuningWarning",
    "Value",
]
