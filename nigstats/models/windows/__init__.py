"""Many NIG fits at once: over the windows of a series, or the columns of a panel."""
