"""Layer lists, the networks built from them, and the `Classifier` that predicts."""
