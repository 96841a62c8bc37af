# Reads trials as CSV, and writes mmrm's Kenward–Roger interval of one coefficient in each as JSON. run.mjs calls it.
suppressMessages(library(mmrm))
arguments <- commandArgs(TRUE)
trials <- read.csv(file("stdin"), stringsAsFactors = TRUE)
intervals <- lapply(split(trials, trials$trial), function(trial) tryCatch({
  trial$id <- factor(trial$id)
  fit <- mmrm(as.formula(arguments[1]), trial, method = "Kenward-Roger", vcov = "Kenward-Roger-Linear")
  test <- df_1d(fit, as.numeric(names(coef(fit)) == arguments[2]))
  test$est + c(-1, 1) * qt(0.975, test$df) * test$se
}, error = function(error) c(NA, NA)))
cat(jsonlite::toJSON(unname(intervals), digits = NA, na = "null"))
