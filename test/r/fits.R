# Fits of many kinds, each of which mixlens() must take. Run from the project's folder, with the names of some of them.
source("r/mixlens.R")
read <- function(name) read.csv(Filter(file.exists, paste0(c("data/", "test/fixtures/data/"), name, ".csv")), stringsAsFactors = TRUE)
set.seed(1)
sleep <- transform(read("sleepstudy"), phase = factor(c("late", "early", "mid")[1 + Days %% 3], c("mid", "late", "early")), w = runif(180, 1, 3))
sleep <- sleep[sample(180), ]
gappy <- within(sleep, Reaction[c(3, 50)] <- NA)
herds <- transform(read("cbpp"), period = factor(period, 4:1))
owls <- read("owls")
k <- 3

fits <- list(
  lme4 = alist(
    slopes = lmer(log(Reaction) ~ Days + (Days | Subject), gappy, weights = w, offset = Days / 50, na.action = na.exclude, subset = Days > 0),
    uncorrelated = lmer(Reaction ~ splines::ns(Days, k) + (Days || Subject), sleep),
    sum = lmer(Reaction ~ phase * Days + (1 | Subject), sleep, contrasts = list(phase = "contr.sum")),
    mixed_contrasts = lmer(Reaction ~ C(factor(Days %% 2), helmert) + phase + I(Days > 4) + (1 | Subject), sleep, contrasts = list(phase = "contr.sum")),
    ordered = lmer(Reaction ~ phase + (1 | Subject), transform(sleep, phase = ordered(phase))),
    nested = lmer(strength ~ 1 + (1 | batch / cask), read("pastes")),
    binomial = glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), herds, binomial("probit")),
    gamma = glmer(Reaction ~ Days + (1 | Subject), sleep, Gamma("log")),
    negbin = glmer.nb(SiblingNegotiation ~ FoodTreatment + (1 | Nest), owls)),
  glmmTMB = alist(
    variance = glmmTMB(Reaction ~ phase + Days + diag(Days | Subject), gappy, dispformula = ~ Days, contrasts = list(phase = contr.helmert(3))),
    gamma = glmmTMB(Reaction ~ Days + (1 | Subject), sleep, Gamma("log")),
    negbin = glmmTMB(SiblingNegotiation ~ FoodTreatment + (1 | Nest), owls, nbinom2, ziformula = ~ 1, offset = log(BroodSize)),
    hurdle = glmmTMB(SiblingNegotiation ~ FoodTreatment + (1 | Nest), owls, truncated_poisson, ziformula = ~ FoodTreatment),
    negbin1 = glmmTMB(SiblingNegotiation ~ 1 + (1 | Nest), owls, nbinom1, dispformula = ~ FoodTreatment),
    beta = glmmTMB(I(Reaction / 500) ~ Days + (1 | Subject), sleep, beta_family())),
  nlme = alist(
    correlated = lme(Reaction ~ Days, gappy, ~ Days | Subject, corAR1(form = ~ Days | Subject), varExp(form = ~ Days), na.action = na.omit),
    in_order = lme(Reaction ~ Days + phase, sleep, ~ 1 | Subject, corAR1()),
    diagonal = lme(Reaction ~ Days, sleep, list(Subject = pdDiag(~ Days)), corCAR1(form = ~ Days)),
    nested = lme(strength ~ 1, read("pastes"), ~ 1 | batch / cask)))

# Prints a line for each fit: its name, then "agrees" if R's fitted values were reproduced, or else the error.
arguments <- commandArgs(TRUE)
package <- arguments[1]
if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) quit(status = 77)
# The report is the same for every fit, and most of the time, so a stand-in for the command leaves it out of all but one.
without_report <- c("node", "-e", "if (!process.argv.includes('--report')) require('./dist/node/mixlens.cjs').main(process.argv.slice(1)).then((status) => { process.exitCode = status; })", "--")
outcome <- function(action) tryCatch({ action; "agrees" }, error = function(error) gsub("\n", " ", conditionMessage(error)))
for (name in names(fits[[package]])) {
  fit <- suppressWarnings(suppressMessages(eval(fits[[package]][[name]])))
  cat(name, ": ", outcome(mixlens(fit, command = without_report)), "\n", sep = "")
}
fit <- suppressWarnings(eval(fits[[package]][[1]]))
cat("changed data: ", outcome(mixlens(fit, transform(gappy, Reaction = Reaction + 2 * Days), command = without_report)), "\n", sep = "")
if (length(arguments) > 1) mixlens(fit, report = arguments[2])
