"""Theory: svm."""
