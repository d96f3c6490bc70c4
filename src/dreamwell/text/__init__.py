"""Pure functions over text: terms, languages, dates, chunks and secrets."""
