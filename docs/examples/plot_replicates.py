"""
Samples measured in triplicate
==============================

A simulated lab measures 25 samples three times each. The repeats agree closely, but
each sample also has an effect of its own that no input explains.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold, cross_val_predict

import sklearn_smallsample as small

rng = np.random.default_rng(0)
samples = rng.normal(size=(85, 4))
truth = 10 + 2 * samples[:, 0] + rng.normal(size=85)
X = samples[:25].repeat(3, axis=0) + rng.normal(0, 0.01, (75, 4))
y = truth[:25].repeat(3) + rng.normal(0, 0.05, 75)
new, y_new = samples[25:], truth[25:]

# %%
# A plain shuffle leaves a row's twins in the training fold, and promises far too much.
# ``GlobalShuffleKFold`` finds the triplicates by itself.
trees = ExtraTreesRegressor(random_state=0)
for cv in KFold(shuffle=True, random_state=0), small.GlobalShuffleKFold(random_state=0):
    error = np.std(cross_val_predict(trees, X, y, cv=cv) - y)
    print(f"{error:.2f}  error promised by {type(cv).__name__}")
print(f"{np.std(trees.fit(X, y).predict(new) - y_new):.2f}  error on new samples")

# %%
# The intervals are for a new sample, with no ``groups`` given. They widen for the
# samples that are least like the 25.
model = small.SmallSampleRegressor().fit(X, y)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
small.IntervalDisplay.from_estimator(model, new, y_new, ax=left)
right.scatter(model.novelty(new), np.ptp(model.predict_interval(new), axis=1))
right.set(xlabel="Novelty", ylabel="Width of the 90% interval", ylim=(0, None))
