"""From a family and its data to an estimate: methods, restrictions and refits."""
