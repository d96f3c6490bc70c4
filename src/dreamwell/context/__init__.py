"""What to put before an agent: a briefing, or the few memories that bear on a prompt."""
