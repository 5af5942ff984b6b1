// Written by `rust-ai-native install opencode --hook`. It passes opencode's events to `rust-ai-native hook`.
import { spawn } from "node:child_process";

const PROGRAM = "BIN/rust-ai-native";
const EDITING_TOOLS = ["edit", "write", "apply_patch", "bash"];

function hook(cwd, event) {
  return new Promise((resolve) => {
    const child = spawn(PROGRAM, ["hook"], { cwd });
    let stdout = "";
    let stderr = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.on("error", (error) => resolve({ systemMessage: `${PROGRAM}: ${error.message}` }));
    child.on("close", (code) => resolve(code === 0 ? JSON.parse(stdout || "{}") : { systemMessage: stderr }));
    child.stdin.on("error", () => {}).end(JSON.stringify({ cwd, ...event }));
  });
}

export const RustAiNative = async ({ client, directory }) => {
  const interrupted = new Set();

  async function send(name, session, fields) {
    const answer = await hook(directory, { hook_event_name: name, session_id: session, ...fields });
    if (answer.systemMessage) {
      await client.tui.showToast({ body: { message: answer.systemMessage, variant: "warning" } });
    }
    return answer.reason ?? answer.hookSpecificOutput?.additionalContext;
  }

  return {
    "chat.message": async ({ sessionID }) => {
      interrupted.delete(sessionID);
      await send("SessionStart", sessionID);
    },
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      if (!EDITING_TOOLS.includes(tool)) return;
      const text = await send("PostToolUse", sessionID, { tool_name: "Bash" });
      if (text) result.output += `\n\n${text}`;
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.error") interrupted.add(id);
      if (event.type !== "session.idle" || interrupted.has(id)) return;
      const session = await client.session.get({ path: { id } });
      if (session.data?.parentID) return; // A subagent's work is judged when its parent stops.
      const text = await send("Stop", id);
      if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
    },
  };
};
