// Written by `git kb agent install`, which replaces this file. `git kb agent uninstall` removes it.
import { spawn } from "node:child_process";

// Resolves to the context that gitkb has for an event, or to "". It never fails.
function hook(harness, event) {
  return new Promise((resolve) => {
    try {
      const child = spawn("gitkb", ["agent", "hook", harness], {
        cwd: event.cwd,
        stdio: ["pipe", "pipe", "ignore"],
        timeout: 10000,
      });
      let output = "";
      child.stdout.on("data", (chunk) => (output += chunk));
      child.on("error", () => resolve(""));
      child.on("close", () => {
        try {
          resolve(JSON.parse(output).hookSpecificOutput.additionalContext);
        } catch {
          resolve("");
        }
      });
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify(event));
    } catch {
      resolve("");
    }
  });
}
