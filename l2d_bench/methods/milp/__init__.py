"""The exact method: the linear classifier and rejector with the least loss on the training set."""
