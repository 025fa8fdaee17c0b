"""Completion, hover, definition and symbols, on text that may be half typed."""
