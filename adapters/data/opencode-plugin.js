// Written by `rust-ai-native install opencode --hook`. It passes opencode's events to `rust-ai-native hook`, under the
// names that Claude Code gives them.
import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { resolve as resolvePath } from "node:path";

const PROGRAM = "rust-ai-native";
const EDITING_TOOLS = { edit: "Edit", write: "Write", bash: "Bash", apply_patch: "apply_patch" };
// Nothing marks an MCP tool, so every tool that is in neither list is taken for one.
const READING_TOOLS = /^(read|glob|grep|list|lsp|webfetch|websearch|codesearch|skill|question|todowrite|task|invalid)$/;

// Gives the hook's answer. Whatever goes wrong becomes a message for the person.
function hook(cwd, event) {
  return new Promise((resolve, reject) => {
    const child = spawn(PROGRAM, ["hook"], { cwd });
    let stdout = "";
    let stderr = "";
    child.on("error", reject);
    child.on("close", (code) => (code === 0 ? resolve(stdout) : reject(new Error(stderr || `exit code ${code}`))));
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.stdin.on("error", () => {}).end(JSON.stringify({ cwd, ...event }));
  })
    .then((stdout) => JSON.parse(stdout || "{}"))
    .catch((error) => ({ systemMessage: `${PROGRAM} hook failed, so nothing was checked: ${error.message}` }));
}

export const RustAiNative = async ({ client, directory }) => {
  const mainSessions = new Map();
  const busy = new Set();
  const interrupted = new Set();
  const runningCalls = new Map();
  let failuresSent = Promise.resolve();

  // A subagent has a session of its own, below that of the agent who answers for its work.
  async function mainSession(id) {
    if (!mainSessions.has(id)) {
      const session = await client.session.get({ path: { id } }).catch(() => ({}));
      const parent = session.data?.parentID;
      mainSessions.set(id, parent ? await mainSession(parent) : id);
    }
    return mainSessions.get(id);
  }

  // Gives what the model must be told.
  async function send(name, session, fields) {
    const main = await mainSession(session);
    const agent = main === session ? {} : { agent_id: session };
    const answer = await hook(directory, { hook_event_name: name, session_id: main, ...agent, ...fields });
    if (answer.systemMessage) {
      await client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
    }
    return answer.reason ?? answer.hookSpecificOutput?.additionalContext;
  }

  function endCall(name, session, callID) {
    const call = runningCalls.get(`${session} ${callID}`);
    runningCalls.delete(`${session} ${callID}`);
    return call && send(name, session, call);
  }

  async function stop(id) {
    if (interrupted.has(id) || (await mainSession(id)) !== id) return;
    await failuresSent;
    const subagents = [...busy].filter((other) => other !== id && mainSessions.get(other) === id);
    const text = await send("Stop", id, { background_tasks: subagents.map(() => ({ type: "subagent" })) });
    if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } });
  }

  return {
    "chat.message": async ({ sessionID }) => {
      interrupted.delete(sessionID);
      if ((await mainSession(sessionID)) === sessionID) await send("SessionStart", sessionID);
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (READING_TOOLS.test(tool)) return;
      const call = { tool_name: EDITING_TOOLS[tool] ?? `mcp__${tool}`, tool_use_id: callID, tool_input: args };
      runningCalls.set(`${sessionID} ${callID}`, call);
      if (tool === "edit" || tool === "write") {
        // opencode matches loosely and then runs a formatter, so the arguments do not tell what the file held.
        const file = resolvePath(directory, String(args?.filePath));
        call.tool_input = { file_path: file };
        call.tool_response = { originalFile: await readFile(file, "utf8").catch(() => "") };
      } else {
        await send("PreToolUse", sessionID, call);
      }
    },
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const text = await endCall("PostToolUse", sessionID, callID);
      if (text && result?.content) result.content.push({ type: "text", text });
      else if (text && result) result.output += `\n\n${text}`;
    },
    event: async ({ event: { type, properties } }) => {
      const { sessionID, status, part } = properties ?? {};
      if (type === "message.part.updated" && part.type === "tool" && part.state.status === "error") {
        // No `tool.execute.after` follows a call that failed, which may have changed files all the same.
        failuresSent = Promise.allSettled([failuresSent, endCall("PostToolUseFailure", part.sessionID, part.callID)]);
      }
      if (type === "session.status" && status.type === "idle") busy.delete(sessionID);
      if (type === "session.status" && status.type !== "idle") busy.add(sessionID);
      if (type === "session.error") interrupted.add(sessionID);
      if (type === "session.idle") await stop(sessionID);
    },
  };
};
