"""Starting the embedded servers, and bringing the database up to date."""
