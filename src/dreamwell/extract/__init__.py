"""Facts from turns, by an optional LLM."""
