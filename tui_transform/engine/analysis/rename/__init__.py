"""Where models, macros, vars and columns are used, and the edits that rename them."""
