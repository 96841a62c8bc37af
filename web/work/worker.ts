import { expose } from "comlink";
import { Fitter } from "./fitter.js";
import { Reader } from "./reader.js";
import { isHelper } from "./spawn.js";

if (isHelper) import("../../src/worker.js");
else expose({ reader: new Reader(), fitter: new Fitter() });
