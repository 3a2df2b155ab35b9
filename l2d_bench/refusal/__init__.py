"""Hold any classifier to an error rate by refusing cases. Imports no torch."""
