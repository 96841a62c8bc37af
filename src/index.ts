export { fitJoint, type JointModel } from "./api/joint-model.js";
export {
  fitMixed,
  fromParameters,
  type GivenOptions,
  type MixedModel,
} from "./api/mixed-model.js";
export { compareModels, type Model } from "./api/model.js";
export { readTable } from "./api/read-table.js";
export { loadModel, type SavedJointModel, type SavedMixedModel, type SavedModel } from "./api/saved.js";
export type { SaveOptions } from "./api/saved-write.js";
export type { SimulateOptions } from "./api/simulation.js";
export type { ClusterTable, DiagnoseOptions, Diagnosis, Finding, Impact, NotRun } from "./checks/diagnosis.js";
export type { Sensitivity, SensitivityOptions } from "./checks/sensitivity.js";
export type { Control, Progress } from "./control.js";
export { InputError } from "./errors.js";
export type { GivenEffect, GivenParameter } from "./fit/given.js";
export type { JointStatistics } from "./fit/joint/statistics.js";
export type { MixedStatistics, Statistics } from "./fit/statistics.js";
export type {
  Average,
  AverageOptions,
  Averages,
  ComparedModel,
  CompareOptions,
  Comparison,
  Contrast,
  Explained,
  Interval,
  IntervalOptions,
  Intervals,
  MarginalCoefficientOptions,
  MarginalCoefficients,
  TermTest,
  TermTestOptions,
} from "./inference/index.js";
export type { Parameter } from "./model/parameter-table.js";
export type { JointOptions, MixedOptions } from "./options/model.js";
export type { Target } from "./prediction/means.js";
export type { Prediction, PredictOptions } from "./prediction/predict.js";
export type { AverageSurvival, SurvivalDifference, SurvivalEstimate } from "./prognosis/average-survival.js";
export type { MarkerPredictOptions } from "./prognosis/marker-means.js";
export type { MarkerPath } from "./prognosis/marker-path.js";
export type {
  AccuracyOptions,
  AverageSurvivalOptions,
  RiskHistoryOptions,
  SurvivalOptions,
} from "./prognosis/options.js";
export type { RiskGroup, Score } from "./prognosis/scoring.js";
export type { Survival } from "./prognosis/survival.js";
export type { Accuracy, CauseAccuracy } from "./prognosis/validation.js";
export type { TablesOptions } from "./report/manuscript/options.js";
export type { ReportOptions } from "./report/options.js";
export type { RandomEffect } from "./residuals/effects-table.js";
export type { JointObservations } from "./residuals/joint-observations.js";
export type { JointSimulation } from "./residuals/joint-simulate.js";
export type { Subjects } from "./residuals/joint-subjects.js";
export type { Observations } from "./residuals/observations.js";
export { toTable } from "./table/convert.js";
export type { Source } from "./table/source.js";
export type { Data, ReadOptions, Table } from "./table/table.js";
