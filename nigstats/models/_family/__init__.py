"""What a kind of model supplies, and the tools that the kinds share for it."""
