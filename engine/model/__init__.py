"""The model file, inference, probabilities on the tree, and evidence."""
