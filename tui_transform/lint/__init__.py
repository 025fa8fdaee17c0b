"""The templater through which sqlfluff reads a project."""
