"""Runs other projects' test suites against gparray."""
