"""Exchange with other stores, and with a team through its repository."""
