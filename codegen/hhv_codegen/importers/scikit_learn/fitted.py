"""What all of scikit-learn's fitted estimators say of themselves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hhv_codegen.arrays import Floats
from hhv_codegen.importers.imported_terms import ImportedTerms, name_of, unsupported
from hhv_codegen.model.links import LinkFunction
from hhv_codegen.model.terms import Term

_LINKS: dict[str, LinkFunction] = {
    "IdentityLink": "identity",
    "LogLink": "exp",
    "LogitLink": "logistic",
    "HalfLogitLink": "logistic",
    "MultinomialLogit": "softmax",
}


def imported_from(
    estimator: Any, terms: Sequence[Term], link: LinkFunction = "identity", votes: bool = False
) -> ImportedTerms:
    from sklearn.utils import get_tags

    imported = ImportedTerms(
        terms=tuple(terms),
        input_count=getattr(estimator, "n_features_in_", 1),
        description=f"scikit-learn {name_of(estimator)}",
        accepts_missing=get_tags(estimator).input_tags.allow_nan,
    ).linked(link)
    return imported.classifying(estimator.classes_, votes) if hasattr(estimator, "classes_") else imported


def link_of(estimator: Any, loss: Any) -> LinkFunction:
    if name_of(loss.link) not in _LINKS:
        raise unsupported(name_of(estimator), f"its link, {name_of(loss.link)}, is not supported")
    return _LINKS[name_of(loss.link)]


def dense(values: Any) -> Floats:
    return np.array(values.toarray() if hasattr(values, "toarray") else values, np.float64)
