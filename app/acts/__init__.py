"""Acts that touch several features, such as opening a study or withdrawing a share."""
