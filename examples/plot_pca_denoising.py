"""Denoising digits with no tuning

The spiked model (Couillet 2016) says how much of each principal component is noise. `SpikedPCA`
shrinks each by that much, after evening out noise that differs from pixel to pixel and from image
to image. Keeping 95% of the variance keeps most of the noise.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.decomposition import PCA

from rmtlearn.decomposition import SpikedPCA

example = Example()
clean = example.rng.permutation(example.mnist()[0])[: example.size(1000, quick=200)]
(n, p), spread = clean.shape, np.sqrt(clean.var(axis=0).mean())
scales = example.rng.lognormal(-0.25, 0.5, p) * example.rng.lognormal(-0.1, 0.3, (n, 1))
noisy = clean + spread * scales * example.rng.standard_normal((n, p))

pca = PCA(0.95).fit(noisy)
versions = {
    "clean": clean,
    "noisy": noisy,
    "PCA(0.95)": pca.inverse_transform(pca.transform(noisy)),
    "SpikedPCA": SpikedPCA().fit(noisy).denoise(noisy),
}

figure, axes = plt.subplots(len(versions), figsize=(8, 4.6))
side = round(p**0.5)
for ax, (name, images) in zip(axes, versions.items(), strict=True):
    strip = np.hstack(images[:10].reshape(10, side, side))
    ax.imshow(strip, cmap="gray_r", vmin=0, vmax=clean.max())
    ax.set_title(f"{name}: squared error {np.mean((images - clean) ** 2) / spread**2:.2f}", size=10)
    ax.set_axis_off()
example.finish(figure)
