"""What the tests of several files share. Shared fixtures are in the `conftest.py` files."""
