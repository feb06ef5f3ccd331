"""What every part stands on: settings, errors, the database connection, geometry and text."""
