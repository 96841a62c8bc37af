import { expose, type ProxyMarked } from "comlink";
import { Analyst } from "./analyst.js";
import { Fitter } from "./fitter.js";
import { Reader } from "./reader.js";
import { isHelper } from "./spawn.js";

/** What every worker offers. Each worker serves as one of the three. */
export interface Services {
  reader: Reader & ProxyMarked;
  fitter: Fitter & ProxyMarked;
  analyst: Analyst & ProxyMarked;
}

if (isHelper) import("../../src/worker.js");
else expose({ reader: new Reader(), fitter: new Fitter(), analyst: new Analyst() });
