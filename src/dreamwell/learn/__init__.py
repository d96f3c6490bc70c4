"""Lessons: which strategies work for which tasks, as judged by the agent that tried them."""
