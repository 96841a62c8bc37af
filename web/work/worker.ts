import { expose } from "comlink";
import { Fitter } from "./fitter.js";
import { Reader } from "./reader.js";

expose({ reader: new Reader(), fitter: new Fitter() });
