"""Fits and tunes an unmodified scikit-learn pipeline on the default device."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Before SciPy is imported.

import pickle
import warnings

import sklearn
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gparray as xp

warnings.simplefilter("error", xp.HostCopyWarning)

features, labels = make_classification(20_000, 40, n_informative=12, n_redundant=8, random_state=0)
pipeline = make_pipeline(
    StandardScaler(), PCA(12, svd_solver="covariance_eigh"), LogisticRegression()
)
on_numpy = cross_val_score(pipeline, features, labels, cv=3)

sklearn.set_config(array_api_dispatch=True)
x, y = xp.asarray(features, dtype=xp.float32), xp.asarray(labels)
scores = cross_val_score(pipeline, x, y, cv=3)
print(f"Accuracy on {x.device}: {scores.round(3)}; with NumPy: {on_numpy.round(3)}")
assert abs(scores - on_numpy).max() < 0.005

# Each worker is a process of its own, and gets the arrays as pickles.
grid = {"pca__n_components": [2, 12], "logisticregression__C": [0.001, 1]}
search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise").fit(x, y)
print(f"Best of the grid: {search.best_params_}, with {search.best_score_:.3f}")

model = pickle.loads(pickle.dumps(search.best_estimator_))
print(f"Predictions of the stored model: {model.predict(x[:8])!r}")
