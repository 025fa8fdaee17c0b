"""Finding mistakes without a warehouse."""
