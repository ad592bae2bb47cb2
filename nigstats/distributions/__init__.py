"""The scipy adapter: drop-in `rv_continuous` distributions."""
