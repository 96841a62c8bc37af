// Writes a generated CSV file again in another format, for the reading benchmarks.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tableFromArrays, tableToIPC } from "@uwdata/flechette";
import { parquetWriteFile } from "hyparquet-writer";
import Papa from "papaparse";
import writeWorkbook from "write-excel-file/node";

const columnsOf = ([names, ...rows]) => names.map((name, j) => [name, rows.map((row) => row[j])]);

const writers = {
  json: (path, [names, ...rows]) =>
    writeFileSync(path, JSON.stringify(rows.map((row) => Object.fromEntries(names.map((name, j) => [name, row[j]]))))),
  arrow: (path, grid) => writeFileSync(path, tableToIPC(tableFromArrays(columnsOf(grid)), { format: "file" })),
  parquet: (filename, grid) => {
    const columnData = columnsOf(grid).map(([name, data]) => ({
      name,
      data,
      type: typeof data[0] === "string" ? "STRING" : "DOUBLE",
    }));
    return parquetWriteFile({ filename, columnData });
  },
  xlsx: (path, grid) => writeWorkbook(grid).toFile(path),
};

export async function inFormat(csv, format = "csv") {
  const path = csv.replace(/csv$/, format);
  if (!existsSync(path))
    await writers[format](path, Papa.parse(readFileSync(csv, "utf8").trim(), { dynamicTyping: true }).data);
  return path;
}
