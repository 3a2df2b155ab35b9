"""A blend of a few models of the label and of the human, weighted on out-of-fold results."""
