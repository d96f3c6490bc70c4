"""Claude Code's hooks: one short-lived process for each event."""
