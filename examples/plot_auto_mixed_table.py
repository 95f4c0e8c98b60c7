"""Fit a table with categories and empty cells in one call, and see what matters.

The model chooses among kernels, sparse linear models and trees by rows that each had not seen. A
part of the table is held back here only to check the error that it predicts for itself.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _common import Example
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from rmtlearn import plot
from rmtlearn.ensemble import AutoRegressor

example = Example()
path = example.path(
    "tables/ames_price.csv.gz",
    credit="log prices of houses in Ames (De Cock 2011)",
    stand_in="scikit-learn's diabetes table",
)
if path:
    X = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = X.pop("target")
else:
    X, y = load_diabetes(return_X_y=True, as_frame=True)
X, X_new, y, y_new = train_test_split(X, y, train_size=example.size(300, quick=60), random_state=0)

model = AutoRegressor(random_state=0).fit(X, y)
print(model.summary())

figure, axes = plt.subplots(1, 3, figsize=(13, 4))
plot.feature_importances(model, ax=axes[0])
plot.member_weights(model, ax=axes[1])
plot.predicted_error(model, ax=axes[2])
missed = np.sqrt(np.mean(np.square(model.predict(X_new) - y_new)))
axes[2].plot(0, missed, "D", color="C1", label="on the rows held back")
axes[2].legend(loc="lower center", bbox_to_anchor=(0.5, 1))
example.finish(figure)
