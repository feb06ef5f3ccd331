"""Assembly: the application, its home page and its chores."""
