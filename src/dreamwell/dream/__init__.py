"""Dream: consolidation that needs no LLM, journals every change and can be undone."""
