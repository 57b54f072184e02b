"""Calls of scikit-learn and SciPy. Each takes the same data in any library's arrays."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

ROWS, COLUMNS, KERNEL_ROWS = 2_000_000, 64, 16_384


class Data(NamedTuple):
    x: Any
    positive: Any
    labels: Any
    target: Any

    @property
    def halves(self) -> tuple[Any, Any]:
        return self.x[:, : COLUMNS // 2], self.x[:, COLUMNS // 2 :]

    @property
    def blocks(self) -> tuple[Any, Any]:
        return self.x[:KERNEL_ROWS], self.x[-KERNEL_ROWS:]


def make_data(rows: int = ROWS) -> Data:
    generator = np.random.default_rng(0)
    x = generator.standard_normal((rows, COLUMNS), np.float32)
    # Distinct variances, so that the principal components are well defined.
    x[:, :8] *= np.linspace(3, 1.5, 8, dtype=np.float32)
    target = x @ generator.standard_normal(COLUMNS, np.float32)
    target += 5 * generator.standard_normal(rows, np.float32)
    return Data(x, np.abs(x), (target > 0).astype(np.int64), target)


def _mixture(d: Data) -> Any:
    model = GaussianMixture(
        8, covariance_type="diag", max_iter=5, tol=0, init_params="random_from_data", random_state=0
    )
    # Each component starts from one point. By default its variance would be float32's noise.
    return model.set_params(reg_covar=0.1).fit(d.x).means_


TARGETED = {
    "stats.zscore": lambda d: stats.zscore(d.x),
    "stats.skew": lambda d: stats.skew(d.x),
    "stats.ttest_ind": lambda d: tuple(stats.ttest_ind(*d.halves)),
    "stats.pearsonr": lambda d: tuple(stats.pearsonr(*d.halves, axis=0)),
    "stats.entropy": lambda d: stats.entropy(d.positive, axis=1),
    "special.logsumexp": lambda d: special.logsumexp(d.x, axis=1),
    "StandardScaler": lambda d: StandardScaler().fit_transform(d.x),
    "PCA": lambda d: PCA(8, svd_solver="covariance_eigh").fit_transform(d.x),
    "GaussianMixture": _mixture,
    "LogisticRegression": lambda d: LogisticRegression(max_iter=20, tol=0).fit(d.x, d.labels).coef_,
    "rbf_kernel": lambda d: rbf_kernel(*d.blocks),
    "r2_score": lambda d: metrics.r2_score(*d.halves),
}
# These have no target. They show whether the gains carry over.
OTHERS = {
    "stats.kurtosis": lambda d: stats.kurtosis(d.x),
    "stats.sem": lambda d: stats.sem(d.x),
    "stats.gmean": lambda d: stats.gmean(d.positive + 1),
    "stats.zscore, rows": lambda d: stats.zscore(d.x, axis=1),
    "special.softmax": lambda d: special.softmax(d.x, axis=1),
    "MinMaxScaler": lambda d: MinMaxScaler().fit_transform(d.x),
    "Normalizer": lambda d: Normalizer().fit_transform(d.x),
    "Ridge": lambda d: Ridge(solver="svd").fit(d.x, d.target).coef_,
    "GaussianNB": lambda d: GaussianNB().fit(d.x, d.labels).predict_proba(d.x),
    "LinearDiscriminantAnalysis": lambda d: LinearDiscriminantAnalysis().fit(d.x, d.labels).coef_,
    "rbf_kernel, one set": lambda d: rbf_kernel(d.blocks[0]),
    "cosine_similarity": lambda d: cosine_similarity(*d.blocks),
    "mean_absolute_error": lambda d: metrics.mean_absolute_error(*d.halves),
    "f1_score": lambda d: metrics.f1_score(d.labels, d.labels * (d.x[:, 0] > -3)),
}
