"""Learning a tree from the predictions of a boosted ensemble, on real and synthetic rows."""
