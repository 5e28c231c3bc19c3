"""Clusters three overlapping blobs with scikit-learn's k-means."""
import numpy
from sklearn.cluster import KMeans

dice = numpy.random.default_rng(2033)
points = numpy.concatenate([dice.normal(centre, 1, (1200, 4)) for centre in (-2, 0.5, 3)])
model = KMeans(n_clusters=3, init=points[::1200], n_init=1).fit(points)
numpy.savez("clusters.npz", centres=model.cluster_centers_, labels=model.labels_)
print(f"inertia = {model.inertia_:.17g}\niterations = {model.n_iter_}")
