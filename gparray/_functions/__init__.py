"""The public functions, and the code that checks and converts their arguments."""
