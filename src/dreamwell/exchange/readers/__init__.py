"""One reader for each format. `recognise` picks it by the content."""
