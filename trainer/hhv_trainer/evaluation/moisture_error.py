"""Errors that follow the moisture, which come from a basis taken wrongly and which no offset mends."""

import numpy as np

from hhv_codegen.arrays import Floats

_MIN_ROWS = 5
# A slope must explain this share of the errors' variance, and be this many standard errors from none.
_EXPLAINED, _STANDARD_ERRORS = 0.5, 4.0
# A model's own errors follow the moisture a little, so the errors must also be this many times its usual ones.
_BEYOND_USUAL = 1.5


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def about_moisture(lab: Floats, predicted: Floats, moisture: Floats | None, usual_error: float) -> str | None:
    """A sentence, if the differences are large and the moisture explains them better than an offset does."""
    if moisture is None or (known := (moisture >= 0) & (moisture < 100)).sum() < _MIN_ROWS:
        return None
    lab, predicted, dry_share = lab[known], predicted[known], 1 - moisture[known] / 100
    errors = predicted - lab
    if _rms(errors) < _BEYOND_USUAL * usual_error:
        return None
    causes = {
        "had the moisture taken off twice, or were moist ones labelled dry": predicted - lab / dry_share,
        "were on the dry basis, or had been brought to it twice": predicted - lab * dry_share,
    }
    for cause, left in causes.items():
        # Where the moisture hardly varies, the size of the error is all the evidence there is.
        if _rms(left) < min(_rms(errors) / 2, max(errors.std(), min(1.5 * usual_error, _rms(errors) / 5))):
            return f"The error follows the moisture, as if the heating values {cause}. Check their basis."
    if not np.ptp(dry_share) or not np.ptp(errors):
        return None
    explained = np.corrcoef(dry_share, errors)[0, 1] ** 2
    if explained > _EXPLAINED and explained * (len(errors) - 2) > _STANDARD_ERRORS**2 * (1 - explained):
        return (
            f"The error follows the moisture, which explains {explained:.0%} of its variance. Check that the "
            "heating values are gross ones, on the basis that they were read on."
        )
    return None
