// Loaded before the command, to write its peak memory in kilobytes to descriptor 3.
process.on("exit", () => require("node:fs").writeSync(3, `${process.resourceUsage().maxRSS}\n`));
