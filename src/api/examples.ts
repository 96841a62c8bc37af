import type { JointOptions, MixedOptions, Plain } from "../options/model.js";

interface Example<Options> {
  /** In data/, which the package ships. */
  file: string;
  title: string;
  credit: string;
  options: Plain<Options>;
}

/** The examples of the command and the page. */
export const EXAMPLES: { mixed: Example<MixedOptions>; joint: Example<JointOptions> } = {
  mixed: {
    file: "toenail.csv",
    title: "Moderate or severe toenail infection under two treatments",
    credit: "De Backer et al. (1998), J Am Acad Dermatol 38, as given in the R package HSAUR3 (GPL-2)",
    options: { formula: "outcome ~ treatment * time + (1 | patientID)", family: "binomial", time: "time" },
  },
  joint: {
    file: "pbcseq.csv",
    title: "Serum bilirubin and the risk of death in primary biliary cirrhosis",
    credit: "the Mayo Clinic trial; Murtaugh et al. (1994), as given in the R package survival (LGPL 2 or later)",
    options: {
      formula: "log(bili) ~ I(day/365.25) + (I(day/365.25) | id)",
      event: "Surv(futime, status == 2) ~ factor(trt) + age",
      time: "day",
    },
  },
};
