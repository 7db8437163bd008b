"""scikit-learn's estimators that hold others. Each is given the function that reads those."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hhv_codegen.importers.imported_terms import ImportedTerms, added, in_sums, name_of, unsupported
from hhv_codegen.importers.scikit_learn.fitted import imported_from, link_of
from hhv_codegen.importers.scikit_learn.trees import boosted_trees
from hhv_codegen.importers.steps import selection
from hhv_codegen.model.links import NO_LINK, Link

Reader = Callable[[Any], ImportedTerms]


def read_pipeline(pipeline: Any, read: Reader) -> ImportedTerms:
    from hhv_codegen.importers.scikit_learn.transformers import behind

    imported = read(pipeline.steps[-1][1])
    for _, step in reversed(pipeline.steps[:-1]):
        imported = behind(step, imported)
    return imported


def read_transformed_target(wrapper: Any, read: Reader) -> ImportedTerms:
    from hhv_codegen.importers.scikit_learn.transformers import with_target_restored

    return with_target_restored(wrapper.transformer_, read(wrapper.regressor_))


def read_gradient_booster(booster: Any, read: Reader) -> ImportedTerms:
    link = link_of(booster, booster._loss)
    if booster.init_ == "zero" or name_of(booster.init_) in ("DummyRegressor", "DummyClassifier"):
        start = booster._raw_predict_init(np.zeros((1, booster.n_features_in_)))[0]
        imported = imported_from(booster, boosted_trees(booster, start))
        return imported.scaled(2.0 if booster.loss == "exponential" else 1.0).linked(link)
    if link != "identity":
        raise unsupported(f"{name_of(booster)} with init={name_of(booster.init_)}", "leave init as it is")
    trees = imported_from(booster, boosted_trees(booster, np.zeros(1)))
    return added([read(booster.init_), trees], trees.description)


def read_vote(vote: Any, read: Reader) -> ImportedTerms:
    if getattr(vote, "voting", "soft") != "soft":
        raise unsupported("VotingClassifier with voting='hard'", "use 'soft', on trees and forests")
    weights = np.ones(len(vote.estimators)) if vote.weights is None else np.array(vote.weights, np.float64)
    weights = weights[[member != "drop" for _, member in vote.estimators]]
    return _averaged(vote, vote.estimators_, [read(member) for member in vote.estimators_], weights)


def read_bagging(bag: Any, read: Reader) -> ImportedTerms:
    parts = [
        read(member).behind(selection(bag.n_features_in_, chosen, name_of(bag)))
        for member, chosen in zip(bag.estimators_, bag.estimators_features_, strict=True)
    ]
    return _averaged(bag, bag.estimators_, parts, np.ones(len(parts)))


def _averaged(
    whole: Any, members: Sequence[Any], parts: Sequence[ImportedTerms], weights: Any
) -> ImportedTerms:
    shares = []
    for member, part, weight in zip(members, parts, weights, strict=True):
        if part.link != NO_LINK or (part.classes and not hasattr(member, "predict_proba")):
            raise unsupported(
                f"{name_of(whole)} of {name_of(member)}",
                "only sums can be averaged, not votes or what follows a link",
            )
        # A member knows the classes by their positions, and its sample may have lacked some.
        terms = in_sums(part.terms, [int(k) for k in member.classes_]) if part.classes else part.terms
        shares.append(replace(part, terms=terms).scaled(weight / weights.sum()))
    imported = added(shares, f"scikit-learn {name_of(whole)}")
    if not imported.classes:
        return imported
    if len({term.sum for term in imported.terms}) < len(whole.classes_):
        raise unsupported(name_of(whole), "none of its members was fitted to one of the classes")
    return imported.classifying(whole.classes_)


def read_each_output(wrapper: Any, read: Reader) -> ImportedTerms:
    """A MultiOutputRegressor or a OneVsRestClassifier."""
    parts = [read(member) for member in wrapper.estimators_]
    description = f"scikit-learn {name_of(wrapper)} of {parts[0].description}"
    if any(part.sum_count > 1 for part in parts) or getattr(wrapper, "multilabel_", False):
        raise unsupported(description, "it needs one target, and members of one score each")
    # Members that scaled their targets have links of one function but their own gains.
    links = [part.link for part in parts]
    moved = [
        replace(part, terms=in_sums(part.terms, [k]), link=Link(function=part.link.function))
        for k, part in enumerate(parts)
    ]
    imported = added(moved, description)
    if not imported.classes:
        return imported.scaled([link.gain(0) for link in links], [link.offset(0) for link in links])
    if len(parts) > 1 and imported.link != NO_LINK:
        imported = replace(imported, link=Link(function="normalised_logistic"))
    return imported.classifying(wrapper.classes_)


def read_search(search: Any, read: Reader) -> ImportedTerms:
    if not hasattr(search, "best_estimator_"):
        raise unsupported(f"{name_of(search)} with refit=False", "it holds no fitted model")
    return read(search.best_estimator_)


def read_elimination(wrapper: Any, read: Reader) -> ImportedTerms:
    return read(wrapper.estimator_).behind(
        selection(wrapper.n_features_in_, wrapper.support_, name_of(wrapper))
    )
