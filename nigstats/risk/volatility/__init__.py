"""What scales the returns from day to day."""
