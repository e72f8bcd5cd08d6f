"""What can go wrong. The three kinds of error are the command's exit codes 1, 2 and 3."""


class Error(Exception):
    """Any failure of ktune's."""


class NonePassed(Error):
    """No configuration has passed validation."""


class InputError(Error, ValueError):
    """A fault in a spec, an option or an argument."""


class MachineError(Error):
    """No library, no device, a lost device, or a database that cannot be used."""


class TuningWarning(UserWarning):
    """What the command would print as a warning or a note."""
