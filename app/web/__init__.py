"""What every page shares: guards, rendering, and how a feature declares its needs."""
