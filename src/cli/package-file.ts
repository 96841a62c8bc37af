import { fileURLToPath } from "node:url";

/** The path of a file of the installed package. The command runs from dist/node. */
export const packageFile = (name: string): string => fileURLToPath(new URL(`../../${name}`, import.meta.url));
