"""The Array API standard's functions, with a module for each chapter."""
