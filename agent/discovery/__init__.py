"""Generate and test, utility, tenure and curation (§1.4, §5.4). It reads every head, and returns changes."""
