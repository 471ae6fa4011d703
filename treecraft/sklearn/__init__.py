"""scikit-learn estimators for treecraft's learner, and conversion of scikit-learn's trees."""

from treecraft.sklearn.conversion import from_sklearn
from treecraft.sklearn.estimators import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor", "from_sklearn"]
