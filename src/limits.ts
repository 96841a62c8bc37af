/** The largest inputs accepted. Past one, the refusal comes before the memory is spent. */
export const limits = {
  rows: 100_000_000,
  tableColumns: 20_000,
  /** Rows times columns of a table. */
  tableCells: 1_000_000_000,
  /** Different texts, or different ids, in one column. */
  distinctTexts: 16_000_000,
  /** Characters in one row of a text file. */
  rowLength: 10_000_000,
  jsonBytes: 500_000_000,
  unpackedWorkbookBytes: 500_000_000,
  /** Rows times columns of the rectangle around a sheet's values. */
  sheetCells: 50_000_000,
  formulaLength: 20_000,
  formulaDepth: 100,
  /** Levels of a factor used as a fixed effect. Grouping factors have no limit. */
  factorLevels: 500,
  matrixColumns: 1000,
  /** Rows times columns of one model matrix. */
  matrixCells: 400_000_000,
  /** Random effects per level of one grouping factor. */
  randomEffects: 20,
  /** Normals in a mixture of random effects. */
  mixtureComponents: 10,
  /** Visits in a covariance matrix of the errors, and the SDs and correlations of all its arms. */
  visits: 100,
  errorParameters: 500,
  nodesPerDimension: 301,
  nodesPerCluster: 200_000,
} as const;
