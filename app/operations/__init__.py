"""What operators see and do: health, metrics, logs, the overview, backups."""
