"""Images differ in mean, and EEG in covariance

Liao's (2019) table: digits 6 against 8, and healthy against seizure EEG in windows of 100 samples.
Each kind of data needs the activations that the theory says. The pattern is the lecture's; its EEG
figures, near 100%, appear only on a few recordings, and here all are used.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example, accuracy

from rmtlearn.cluster import KernelSpectralClustering

example = Example()
images, digits = example.mnist()
path = example.path(
    "eeg_bonn.npz",
    credit="Bonn EEG (Andrzejak and others 2001)",
    stand_in="white noise of two strengths",
)
if path:
    eeg = np.load(path)
    windows = [eeg["X"][eeg["y"] == kind, :4000].reshape(-1, 100) for kind in (1, 4)]
else:
    windows = [spread * example.rng.standard_normal((500, 100)) for spread in (1, 2)]
pools = {"digits 6 and 8": [images[digits == 6], images[digits == 8]], "EEG": windows}
activations = ["linear", "step", "sign", "sin", "abs", "cos", "gaussian", "relu"]
colors = ["C0"] * 4 + ["C1"] * 3 + ["C2"]

figure, axes = plt.subplots(1, 2, figsize=(11, 3.8), sharey=True)
y = np.repeat([0, 1], 64)
for ax, (name, classes) in zip(axes, pools.items(), strict=True):
    scores = []
    for _ in range(example.size(25, quick=1)):
        X = np.vstack([example.rng.choice(rows, 64, replace=False) for rows in classes])
        models = [KernelSpectralClustering(2, kernel, random_state=0) for kernel in activations]
        scores.append([100 * accuracy(y, model.fit_predict(X)) for model in models])
    bars = ax.bar(activations, np.mean(scores, axis=0), color=colors)
    ax.bar_label(bars, fmt="%.0f")
    ax.set(title=name, ylim=(50, 105))
axes[0].set_ylabel("accuracy, %")
axes[0].legend(
    [bars[0], bars[4], bars[7]], ["sees means", "sees covariances", "sees both"], loc=(0.52, 0.5)
)
example.finish(figure)
