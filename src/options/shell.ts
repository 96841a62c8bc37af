/** The shells that a suggested command is quoted for. */
export type Shell = "posix" | "cmd" | "powershell";

/**
 * The shell that the user most likely types into. On Windows, Git Bash sets SHELL and cmd.exe sets PROMPT. A browser
 * shows neither, and PowerShell is what Windows opens by default.
 */
export function userShell(): Shell {
  const { process, navigator } = globalThis as {
    process?: { platform?: string; env?: Record<string, string | undefined> };
    navigator?: { userAgent?: string };
  };
  const isWindows = process?.platform ? process.platform === "win32" : navigator?.userAgent?.includes("Windows");
  if (!isWindows || process?.env?.SHELL) return "posix";
  return process?.env?.PROMPT ? "cmd" : "powershell";
}

/** Both Windows shells take double quotes, with two of them for one inside, so most commands suit either. */
function quoteForWindows(word: string, shell: Shell): string {
  if (/^[\w:./\\-][\w+=:./\\-]*$/.test(word)) return word;
  // PowerShell runs what follows $( and ends a text at a typographic quote. Those are escaped for cmd.exe too: should
  // the guess of the shell be wrong, a stray backtick does less harm than running part of a column's name.
  const special = shell === "powershell" || /\$\(|[“”„]/.test(word) ? /[`$“”„]/g : undefined;
  const escaped = (special ? word.replace(special, "`$&") : word)
    .replace(/[\r\n]+/g, " ")
    // A program reads backslashes before a quote as escapes, unless they are doubled.
    .replace(/(\\+)("|$)/g, shell === "cmd" ? "$1$1$2" : "$&")
    .replaceAll('"', '""');
  return `"${escaped}"`;
}

/** A text as one word of a command. */
export function quoteWord(word: string, shell: Shell): string {
  if (shell !== "posix") return quoteForWindows(word, shell);
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
