"""mem0's interface. Change `from mem0 import Memory` to import from here."""

from dreamwell.integrations.mem0.aio import AsyncMemory
from dreamwell.integrations.mem0.arguments import LLMError, ValidationError
from dreamwell.integrations.mem0.memory import Memory

__all__ = ["AsyncMemory", "LLMError", "Memory", "ValidationError"]
