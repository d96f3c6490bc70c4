// Dreamwell's plugin for OpenCode. `dreamwell setup opencode` writes it, and overwrites any edit.
// It turns OpenCode's callbacks into events for `dreamwell hook`.
import { execFile } from "node:child_process";

const [PROGRAM, ...ARGUMENTS] = ["dreamwell", "hook"];
const TOOLS = ["bash"];

export const Dreamwell = async ({ directory }) => {
  const briefings = new Map();
  let captured = Promise.resolve();

  // Resolves to the notes for the agent. A hook that fails has none, and logs why by itself.
  const fire = (name, session, fields) =>
    new Promise((resolve) => {
      const hook = execFile(PROGRAM, ARGUMENTS, { windowsHide: true }, (_error, output) => {
        try {
          resolve(JSON.parse(output).hookSpecificOutput.additionalContext);
        } catch {
          resolve("");
        }
      });
      const event = { hook_event_name: name, session_id: session, cwd: directory, ...fields };
      hook.stdin?.on("error", () => {}).end(JSON.stringify(event));
    });

  const briefing = (session, source) => {
    if (source || !briefings.has(session)) {
      briefings.set(session, fire("SessionStart", session, { source }));
    }
    return briefings.get(session);
  };

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const notes = sessionID && (await briefing(sessionID));
      if (notes) system.push(notes);
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      await briefing(sessionID); // first, so that the prompt's notes do not repeat it
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = prompt && (await fire("UserPromptSubmit", sessionID, { prompt }));
      if (!text) return;
      const id = `${parts.at(-1).id}n`; // parts are ordered by their ids
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!TOOLS.includes(tool)) return;
      const notes = await fire("PostToolUse", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_response: result.output,
        exit_code: result.metadata?.exit,
      });
      if (notes) result.output += `\n\n${notes}`;
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.compacted") briefing(properties.sessionID, "compact");
      if (type === "session.idle") captured = fire("Stop", properties.sessionID);
    },
    dispose: async () => {
      await captured;
      const latest = [...briefings.keys()].at(-1);
      if (latest) await fire("SessionEnd", latest);
    },
  };
};
