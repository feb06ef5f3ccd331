"""The site, in floors: each part imports only from below it. Never imports torch."""
