"""What the analysis, the detectors and the lab all report with: tables, plots and files."""
