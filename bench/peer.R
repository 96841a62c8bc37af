# Prints the median seconds that an R expression takes over two seconds of runs, with the data `d` in memory.
# Usage: Rscript peer.R PACKAGE FILE [MODEL] EXPRESSION. MODEL is fitted first, as `m`, and is not timed.
args <- commandArgs(trailingOnly = TRUE)
if (!suppressMessages(require(args[1], character.only = TRUE))) quit(status = 3)
file <- args[2]
if (endsWith(file, ".csv")) d <- read.csv(file, stringsAsFactors = TRUE)
run <- function(code) suppressWarnings(eval(parse(text = code), globalenv()))
if (length(args) > 3) m <- run(args[3])
times <- c()
while (sum(times) < 2) {
  start <- Sys.time()
  run(args[length(args)])
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat("\n", median(times), "\n")
