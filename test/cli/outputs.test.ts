import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND, data, mixlens, SLEEP, scratch } from "./run.js";

const posix = test.skipIf(process.platform === "win32");

posix("an output that is the input is refused under any name", () => {
  const cwd = scratch();
  fs.copyFileSync(data("sleepstudy"), join(cwd, "a.csv"));
  fs.symlinkSync("a.csv", join(cwd, "soft.csv"));
  fs.linkSync(join(cwd, "a.csv"), join(cwd, "hard.csv"));
  for (const name of ["./a.csv", "soft.csv", "hard.csv"]) {
    expect(mixlens(["fit", "a.csv", ...SLEEP, "--rows", name], { cwd })).toMatchObject({ status: 2, stdout: "" });
  }
  const redirected = { cwd, stdio: [fs.openSync(join(cwd, "a.csv"), "r"), "pipe", "pipe"] };
  expect(mixlens(["fit", "-", ...SLEEP, "--rows", "a.csv"], redirected).stderr).toContain("would overwrite an input");
  expect(fs.readFileSync(join(cwd, "a.csv"))).toEqual(fs.readFileSync(data("sleepstudy")));
});

test.each([
  [["--rows", "absent/rows.csv"], "no such file or folder"],
  [["--rows", "."], "is a folder"],
  [["--rows", "a", "--save", "./a"], "--save and --rows both name"],
])("%j is noticed before the fit", (flags, message) => {
  const { status, stderr } = mixlens(["fit", data("sleepstudy"), "--formula", "no ~ such", ...flags], {
    cwd: scratch(),
  });
  expect(stderr).toContain(message);
  expect(status).toBe(2);
});

posix("a replaced file stays open to its group, whatever the umask", () => {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, "shared.csv"), "old");
  fs.chmodSync(join(cwd, "shared.csv"), 0o666);
  mixlens(["fit", data("sleepstudy"), ...SLEEP, "--rows", "shared.csv"], { cwd });
  expect(fs.statSync(join(cwd, "shared.csv")).mode & 0o777).toBe(0o666);
});

test("the report's intervals are at the level of the summary's", () => {
  const cwd = scratch();
  const { stdout } = mixlens(["fit", data("sleepstudy"), ...SLEEP, "--level", "0.8", "--report", "r.html"], { cwd });
  const lower = stdout.match(/^ +Days +\S+ +\S+ +(\S+)/m)[1];
  expect(fs.readFileSync(join(cwd, "r.html"), "utf8")).toMatch(new RegExp(`>10%<.*>${lower}<`, "s"));
});

posix("a replaced file keeps its permissions, and a link stays a link", () => {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, "private.csv"), "old", { mode: 0o600 });
  fs.symlinkSync("private.csv", join(cwd, "link.csv"));
  mixlens(["fit", data("sleepstudy"), ...SLEEP, "--rows", "link.csv"], { cwd });
  expect(fs.readFileSync(join(cwd, "private.csv"), "utf8")).toMatch(/^row,/);
  expect(fs.statSync(join(cwd, "private.csv")).mode & 0o777).toBe(0o600);
  expect(fs.lstatSync(join(cwd, "link.csv")).isSymbolicLink()).toBe(true);
});

posix("when space runs out, the earlier file is as it was", () => {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, "rows.csv"), "old");
  const args = [
    process.execPath,
    COMMAND,
    "fit",
    data("sleepstudy"),
    ...SLEEP,
    "--rows",
    "rows.csv",
    "--save",
    "m.json",
  ];
  const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -f 16; exec "$@"', "sh", ...args], {
    cwd,
    encoding: "utf8",
  });
  expect(stderr).toContain('Cannot write "rows.csv"');
  expect(status).toBe(2);
  expect(fs.readdirSync(cwd)).toEqual(["rows.csv"]);
  expect(fs.readFileSync(join(cwd, "rows.csv"), "utf8")).toBe("old");
});

posix("Ctrl-C while writing leaves nothing behind", async () => {
  const cwd = scratch();
  const args = [COMMAND, "fit", data("insteval"), "--formula", "y ~ 1 + (1 | d)", "--json", "--rows", "rows.csv"];
  const child = spawn(process.execPath, args, { cwd, stdio: "ignore" });
  const watcher = fs.watch(cwd, () => {
    watcher.close();
    child.kill("SIGINT");
  });
  const [, signal] = await once(child, "exit");
  expect(signal).toBe("SIGINT");
  expect(fs.readdirSync(cwd)).toEqual([]);
});

test("ids, levels and names stay text in the terminal and in CSV", () => {
  const cwd = scratch();
  const [, ...lines] = fs.readFileSync(data("sleepstudy"), "utf8").trim().replaceAll('"', "").split("\n");
  const rows = lines.map((line, at) => `${line.replace(/,(\d+)$/, ",=id$1")},${at % 2 ? "\x1b[2Jb" : "\u202ea"}`);
  const input = `Reaction,Days,Subject,@arm\n${rows.join("\n")}`;
  const { stdout } = mixlens(["fit", "-", "--formula", "Reaction ~ `@arm` + (1 | Subject)", "--rows", "r.csv"], {
    cwd,
    input,
  });
  expect(stdout).toMatch(/\\u001b\[2Jb|\\u202ea/);
  expect(stdout).not.toContain("\x1b");
  expect(stdout).not.toContain("\u202e");
  expect(fs.readFileSync(join(cwd, "r.csv"), "utf8")).toMatch(/^row,Subject,'@arm,observed.*\n1,'=id308,/);
});
