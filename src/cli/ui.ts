import { spawn } from "node:child_process";
import { pathToFileURL } from "node:url";
import type { Arguments } from "./arguments.js";
import { EXIT, printOutput } from "./console.js";
import { packageFile } from "./inputs.js";

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: "open", win32: "explorer.exe" };

/** Opens the page from the disk. No server runs. */
export async function runUi({ values }: Arguments): Promise<number> {
  const page = packageFile("dist/mixlens.html");
  printOutput(`The workbench is at ${pathToFileURL(page)}\n`);
  if (values.noOpen) return EXIT.done;
  const opener = spawn(OPENERS[process.platform] ?? "xdg-open", [page], { detached: true, stdio: "ignore" });
  opener.on("error", () => printOutput("No browser could be started. Open that address in one.\n"));
  opener.unref();
  return EXIT.done;
}
