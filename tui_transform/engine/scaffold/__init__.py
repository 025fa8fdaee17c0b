"""Sources, staging models, YAML and tests, drafted from the warehouse as edits to the project."""
