"""`[memory.context]`: what is put before an agent."""

from dataclasses import dataclass

from dreamwell.settings.table import Table, setting


@dataclass(frozen=True)
class ContextSettings(Table):
    prompt_token_budget: int = setting(800, "The most tokens of context for a prompt.", low=1)
    announce: bool = setting(False, "Hooks tell the user each time that they add notes.")
    hook_deadline_secs: float = setting(
        1.0,
        "How long a hook waits for the model or for a locked store. Whatever it is doing, it "
        "ends four seconds after that.",
        low=0.001,
        high=60,
    )
    upkeep_interval_secs: float = setting(
        300.0, "How often hooks and the MCP server look for due upkeep. 0: never."
    )
