"""What results compute from a fit and its covariance: tests, intervals and the bootstrap."""
