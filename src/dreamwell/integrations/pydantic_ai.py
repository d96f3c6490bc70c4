"""A capability for Pydantic AI: notes before each run, the turns kept after it, and three tools."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from dreamwell import AsyncDreamwell, Dreamwell, InvalidInput, NotFound
from dreamwell.aio import plain_well
from dreamwell.awaiting import in_thread
from dreamwell.context.notes import block, earlier_note, note
from dreamwell.errors import log

try:
    from pydantic_ai import AgentRunResult, FunctionToolset, ModelRetry, RunContext
    from pydantic_ai.capabilities import AbstractCapability, Capability, CombinedCapability
    from pydantic_ai.messages import TextContent
except ImportError as error:
    raise ImportError("This needs Pydantic AI: pip install 'dreamwell[pydantic-ai]'.") from error


def scope_of_user(ctx: RunContext[Any]) -> str:
    if ctx.user_id is None:
        raise InvalidInput("Whose memory is it? Give the run a `user_id`, or the memory a `scope`.")
    return f"user:{ctx.user_id}"


@dataclass
class DreamwellMemory(AbstractCapability[Any]):
    """Pass it in an agent's `capabilities`. A run sees and changes one scope and no other."""

    well: Dreamwell | AsyncDreamwell
    _: KW_ONLY
    scope: str | Callable[[RunContext[Any]], str] = scope_of_user
    budget: int | None = None
    """The most tokens of notes."""
    capture: bool = True
    """Whether the prompt and the answer are stored as turns."""
    tools: bool = True
    """Whether the model gets `recall`, `remember` and `forget`."""

    @classmethod
    def get_serialization_name(cls) -> None:
        """An open store cannot stand in an agent's spec."""

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        well, prompt = self._view(ctx), _text(ctx.prompt) or None
        context = await in_thread(lambda: well.context(prompt, briefing=True, budget=self.budget))
        for notice in context.notices:
            log.warning("%s", notice)
        # Notes are the user's words, so they must not reach the model as the application's.
        notes = Capability[Any](instructions=context.text or None).with_authority("user")
        return CombinedCapability([self, notes])

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not self.tools:
            return None
        writing: list[Any] = [] if self.well.read_only else [self.remember, self.forget]
        return FunctionToolset([self.recall, *writing])

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        if self.capture and not self.well.read_only:
            answer = result.output if isinstance(result.output, str) else ""
            turns = [
                {"role": role, "content": text, "id": ctx.run_id and f"{ctx.run_id} {role}"}
                for role, text in (("user", _text(ctx.prompt)), ("assistant", answer))
            ]
            well = self._view(ctx)
            await in_thread(lambda: well.remember_messages(turns, session=ctx.conversation_id))
        return result

    def recall(self, ctx: RunContext[Any], query: str) -> str:
        """Search what is remembered of earlier conversations with this user."""
        well = self._view(ctx)
        lines = []
        for hit in _or_retry(lambda: well.recall(query)):
            if not hit.weak:
                lines.append(note(hit.later or hit.memory, well.zone, query))
                lines += [earlier_note(hit, well.zone, query)] if hit.later else []
        return block(dict.fromkeys(lines)) or "Nothing is remembered of that."

    def remember(self, ctx: RunContext[Any], text: str, replaces: str | None = None) -> str:
        """Keep a fact about the user for later conversations.

        Args:
            text: One sentence that is clear by itself.
            replaces: The id of a note that this makes untrue.
        """
        memory = _or_retry(lambda: self._view(ctx).remember(text, replaces=replaces))
        return " ".join([f"Remembered as {memory.id}.", *memory.notices])

    def forget(self, ctx: RunContext[Any], id: str) -> str:
        """Forget the note with this id, when the user asks for that."""
        return f"Forgot {_or_retry(lambda: self._view(ctx).forget(id)).id}."

    def _view(self, ctx: RunContext[Any]) -> Dreamwell:
        return plain_well(self.well).scoped(self.scope(ctx) if callable(self.scope) else self.scope)


def _text(prompt: Any) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt or ()
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str)).strip()


def _or_retry(call: Callable[[], Any]) -> Any:
    """The model is told of its own slips. Any other failure is the application's to see."""
    try:
        return call()
    except (InvalidInput, NotFound) as error:
        raise ModelRetry(str(error)) from error
