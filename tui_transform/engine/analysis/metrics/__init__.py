"""What is wrong with the definitions of metrics, and where."""
