"""The one table of status codes, shared by generated C, the host, the serial protocol, Modbus and the display."""

from enum import IntEnum


class Status(IntEnum):
    """Zero is fine, a positive code comes with an estimate, and a negative one with NaN."""

    OK = 0
    OUTSIDE_TRAINING = 1
    TOO_CLOSE = 2
    MISSING_INPUT = -1
    OUT_OF_RANGE = -2
    INCONSISTENT = -3
    NO_SUCH_MODEL = -4
    SELF_TEST_FAILED = -5
    STALE = -6
    NO_RESULT = -7

    @property
    def label(self) -> str:
        """The code as it appears in tables and logs."""
        return self.name.lower()

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Status.OK: "fine",
    Status.OUTSIDE_TRAINING: "an estimate for inputs unlike the training data",
    Status.TOO_CLOSE: "the best two classes are closer than the bound can tell",
    Status.MISSING_INPUT: "an input is not a number",
    Status.OUT_OF_RANGE: "an input is outside its accepted range",
    Status.INCONSISTENT: "the inputs are impossible together",
    Status.NO_SUCH_MODEL: "the device holds no such model",
    Status.SELF_TEST_FAILED: "the device failed its self-test",
    Status.STALE: "the result is older than the timeout",
    Status.NO_RESULT: "no result since reset",
}
