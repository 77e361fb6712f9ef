"""Choosing a pursuit's size and smoothing by cross-validation."""

from typing import NamedTuple

import numpy as np

from .._core import Array
from .._core.arrays import reciprocal
from .._core.dataset import Dataset
from .._core.folds import Folds
from .settings import PursuitSettings
from .smart import Pursuit
from .terms import RidgeTerms

_SMOOTH_BASS = 9.0  # The best default on the design tables.
_FOLDS = 5
_MANY = 1500  # With more blocks, three folds choose as well.


class Choice(NamedTuple):
    """A size and a smoothing, with its held-out predictions, and its loss by block."""

    size: int
    ridge: float
    bass: float
    held_out: Array
    losses: Array


class Result(NamedTuple):
    """A fitted pursuit."""

    terms: RidgeTerms
    losses: dict[int, float]
    n_iter: int
    choice: Choice


def _clearly_better(challenger: Choice, holder: Choice) -> bool:
    gains = holder.losses - challenger.losses
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)) + 1e-10)


def _validate(whole: Pursuit, data: Dataset, maker: Folds, ridge: float) -> Choice:
    """Choose by cross-validation, preferring few terms and much smoothing."""
    settings, X, Y = whole.settings, data.X, data.Y
    splits = maker.stratified(_FOLDS if maker.n_blocks <= _MANY else 3)
    blocks = maker.blocks
    share = whole.data.w * (maker.n_blocks / len(X))
    folds = [Pursuit(data.take(split.train), settings) for split in splits]

    def best_size(ridges: list[float], ridge: float, bass: float) -> Choice:
        choices: list[Choice] = []
        paths = [fold.path(r, bass) for fold, r in zip(folds, ridges, strict=True)]
        for size, *_ in zip(*paths, strict=True):
            if size != (settings.n_terms or size):
                continue
            held_out = np.empty_like(Y)
            for fold, split in zip(folds, splits, strict=True):
                held_out[split.test] = fold.terms().predict(X[split.test])
            errors = (held_out - Y) * reciprocal(whole.y_units.scale)
            losses = np.bincount(blocks, share * (errors**2).mean(axis=1))
            choices.append(Choice(size, ridge, bass, held_out, losses))
            since_best = (
                len(choices) - 1 - np.argmin([c.losses.mean() for c in choices])
            )
            if settings.n_terms or (not settings.max_terms and since_best == 2):
                break
        best, *others = sorted(choices, key=lambda choice: choice.size)
        for choice in others:
            best = choice if _clearly_better(choice, best) else best
        return best

    ridges = [
        fold.likely_ridge() if settings.alpha is None else ridge for fold in folds
    ]
    smooth = best_size(
        ridges, ridge, _SMOOTH_BASS if settings.bass is None else settings.bass
    )
    if settings.alpha is None:
        ceiling = smooth.losses.mean() * len(whole.axes) / whole.worth
        ridge, *ridges = (0.2 * min(r, ceiling) for r in (ridge, *ridges))
    elif settings.bass is not None:
        return smooth
    flexible = best_size(ridges, ridge, settings.bass or 0.0)
    return flexible if _clearly_better(flexible, smooth) else smooth


def fit_pursuit(data: Dataset, folds: Folds, settings: PursuitSettings) -> Result:
    """Fit, validating whatever the settings leave open."""
    whole = Pursuit(data, settings)
    ridge = float(whole.likely_ridge() if settings.alpha is None else settings.alpha)
    if settings.learns and folds.n_blocks > 1:
        choice = _validate(whole, data, folds, ridge)
    else:
        choice = Choice(
            settings.n_terms or 1, ridge, settings.bass or 0.0, data.Y, data.weights
        )
    losses = {}
    for size in whole.path(choice.ridge, choice.bass):
        losses[size] = whole.loss()
        if size == choice.size:
            break
    return Result(whole.terms(), losses, whole.n_iter, choice)
