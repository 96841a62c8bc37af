# Checks a mixed model that was fitted in R. This file only translates: it passes the fit's rows and estimates to the
# mixlens command, which does all the statistics.
#
#   source("node_modules/mixlens/r/mixlens.R")
#   mixlens(fit)
#
# fit      from lmer, glmer, glmer.nb, glmmTMB or lme
# data     the data frame of the fit, if it is no longer where the fit's call found it
# report   where to write the report; by default beside the other files
# open     whether to open the report in a browser
# folder   where to put the rows and estimates, which the suggested commands name
# command  how to run mixlens: the program, then any arguments
mixlens <- local({
  # The command is in the same package as this file. A copy of the file finds it on the PATH instead.
  sourced <- unlist(lapply(sys.frames(), function(frame) Filter(is.character, list(frame$ofile))))
  script <- file.path(dirname(normalizePath(c(rev(sourced), ".")[1], mustWork = FALSE)), "..", "dist", "node", "mixlens.cjs")
  default_command <- if (file.exists(script)) c("node", normalizePath(script)) else "mixlens"

  # How far a fitted value may be from R's, as a share of the response's SD. It allows for where R's optimizers stop.
  tolerance <- 1e-3

  # ---- Estimates, under the names that mixlens gives them ----

  estimates <- function(component, values, group = NA) {
    values <- values[!is.na(values)]
    if (length(values) > 0) data.frame(component, group, term = names(values), estimate = unname(values))
  }

  # The lower triangle of one random term's covariance matrix, or only its diagonal.
  covariances <- function(matrix, group, prefix = "") {
    is_diagonal <- any(grepl("diag", c(class(matrix), names(attr(matrix, "blockCode"))), ignore.case = TRUE))
    cells <- which(if (is_diagonal) row(matrix) == col(matrix) else row(matrix) >= col(matrix), arr.ind = TRUE)
    effects <- paste0(prefix, rownames(matrix))
    later <- effects[cells[, 1]]
    earlier <- effects[cells[, 2]]
    terms <- ifelse(later == earlier, sprintf("var(%s)", later), sprintf("cov(%s,%s)", earlier, later))
    estimates("random", setNames(unclass(matrix)[cells], terms), group)
  }

  all_covariances <- function(matrices, groups, prefix = "") do.call(rbind, Map(covariances, matrices, groups, prefix))

  # For each of R's families: ours, its dispersion parameter, and the power of R's sigma() that gives that parameter.
  families <- read.table(header = TRUE, text = "
    r                  name               term       power
    gaussian           gaussian           sigma       1
    t                  student            sigma       1
    binomial           binomial           NA         NA
    betabinomial       betabinomial       precision   1
    poisson            poisson            NA         NA
    nbinom2            negbin             theta       1
    nbinom1            negbin1            phi         1
    compois            compois            nu         -1
    truncated_poisson  truncated_poisson  NA         NA
    truncated_nbinom2  truncated_negbin   theta       1
    truncated_nbinom1  truncated_negbin1  phi         1
    truncated_compois  truncated_compois  nu         -1
    Gamma              gamma              shape      -2
    tweedie            tweedie            phi         1
    beta               beta               precision   1")

  find_family <- function(name) {
    if (!name %in% families$r) stop("mixlens has no family like ", name, ".", call. = FALSE)
    families[families$r == name, ]
  }

  dispersion <- function(family, sigma) {
    if (!is.na(family$term)) estimates("dispersion", setNames(sigma^family$power, family$term))
  }

  # ---- Each package's fit as formulas, options, estimates, further columns, and the fitted values of the rows used ----

  from_lme4 <- function(fit) {
    is_negbin <- startsWith(family(fit)$family, "Negative Binomial")
    family <- find_family(if (is_negbin) "nbinom2" else family(fit)$family)
    frame <- model.frame(fit)
    matrices <- lme4::VarCorr(fit)
    # lme4 finds a gamma model's effects under the covariance sigma^2 T T', which VarCorr() does not give in every version.
    if (family$name == "gamma")
      matrices <- Map(function(own, root) replace(own, TRUE, sigma(fit)^2 * tcrossprod(root)), matrices, lme4::getME(fit, "Tlist"))
    list(
      formulas = list(formula = formula(fit)),
      options = list(family = family$name, link = family(fit)$link),
      estimates = rbind(
        estimates("fixed", lme4::fixef(fit)),
        all_covariances(matrices, names(lme4::getME(fit, "cnms"))),
        dispersion(family, if (is_negbin) lme4::getME(fit, "glmer.nb.theta") else sigma(fit))),
      contrasts = attr(lme4::getME(fit, "X"), "contrasts"),
      columns = list(weights = frame$`(weights)`, offset = frame$`(offset)`),
      fitted = setNames(lme4::getME(fit, "mu"), rownames(frame)))
  }

  from_glmmTMB <- function(fit) {
    family <- find_family(family(fit)$family)
    frame <- model.frame(fit)
    fixed <- glmmTMB::fixef(fit)
    random <- function(part, prefix, factor = 1) {
      matrices <- lapply(glmmTMB::VarCorr(fit)[[part]], `*`, factor^2)
      all_covariances(matrices, names(fit$modelInfo$reTrms[[part]]$cnms), prefix)
    }
    # This form of the formula includes an offset that was an argument.
    formulas <- list(formula = fit$modelInfo$allForm$formula)
    if (length(fixed$zi) > 0) formulas$zero <- formula(fit, component = "zi")
    spread <- dispersion(family, sigma(fit))
    if (length(all.vars(formula(fit, component = "disp"))) > 0) {
      # glmmTMB models the logarithm of a normal SD, and of 1/nu. Our formulas are for the variance, and for nu.
      option <- if (family$name == "gaussian") "variance" else "dispersion"
      factor <- if (option == "variance") 2 else if (family$term == "nu") -1 else 1
      formulas[[option]] <- formula(fit, component = "disp")
      spread <- rbind(estimates(option, factor * fixed$disp), random("disp", paste0(option, ":"), factor))
    }
    shape <- glmmTMB::family_params(fit)
    list(
      formulas = formulas,
      options = list(family = family$name, link = family(fit)$link),
      estimates = rbind(
        estimates("fixed", fixed$cond), estimates("zero", fixed$zi), random("cond", ""), random("zi", "zero:"), spread,
        estimates("dispersion", setNames(shape, rep(if (family$name == "student") "df" else "power", length(shape))))),
      contrasts = attr(model.matrix(fit), "contrasts"),
      columns = list(weights = frame$`(weights)`),
      fitted = setNames(c(na.omit(fitted(fit))), rownames(frame)))
  }

  from_nlme <- function(fit) {
    # nlme lists the innermost grouping factor first, and its ids need only be unique within the outer ones.
    structures <- rev(as.list(fit$modelStruct$reStruct))
    groups <- Reduce(function(outer, inner) paste0(inner, ":", outer), names(structures), accumulate = TRUE)
    terms <- sprintf("(%s | %s)", vapply(structures, function(own) text_of(effects_of(own)), ""), groups)
    matrices <- lapply(structures, function(own) as.matrix(own) * fit$sigma^2)
    model <- list(
      formulas = list(formula = as.formula(paste(c(text_of(formula(fit)), terms), collapse = " + "), environment(formula(fit)))),
      estimates = rbind(estimates("fixed", nlme::fixef(fit)), all_covariances(matrices, groups), estimates("dispersion", c(sigma = fit$sigma))),
      contrasts = fit$contrasts,
      # Any variance function goes over as the weights that it gave the rows.
      columns = list(weights = if (!is.null(fit$modelStruct$varStruct)) (fit$sigma / attr(fit$residuals, "std"))^2),
      fitted = fit$fitted[, ncol(fit$fitted)])
    if (is.null(fit$modelStruct$corStruct)) model else with_correlation(model, fit)
  }

  effects_of <- function(structure) {
    if (inherits(structure, "pdBlocked")) stop("mixlens cannot take pdBlocked effects from nlme.", call. = FALSE)
    formula(structure)[[2]]
  }

  with_correlation <- function(model, fit) {
    structure <- fit$modelStruct$corStruct
    is_ar1 <- inherits(structure, "corAR1") || identical(c(attr(structure, "p"), attr(structure, "q")), c(1, 0))
    kind <- if (is_ar1) "ar1" else if (inherits(structure, "corCAR1")) "car1" else if (inherits(structure, "corCompSymm")) "cs"
    if (is.null(kind)) stop("mixlens takes corAR1, corCAR1 and corCompSymm from nlme, but not ", class(structure)[1], ".", call. = FALSE)
    position <- nlme::getCovariateFormula(formula(structure))[[2]]
    if (identical(position, 1)) {
      model$columns$position <- ave(seq_along(model$fitted), fit$groups[[ncol(fit$groups)]], FUN = seq_along)
      position <- quote(position)
    }
    model$formulas$correlation <- call(kind, position)
    value <- setNames(coef(structure, unconstrained = FALSE), if (kind == "cs") "rho" else "phi")
    model$estimates <- rbind(model$estimates, estimates("correlation", value))
    model
  }

  # ---- The rows, and the options that say how they were coded ----

  text_of <- function(expression) paste(trimws(deparse(expression, width.cutoff = 500)), collapse = " ")

  # Finds what each name in the formulas stood for. A column is kept for the rows used. Anything else, such as the k of
  # ns(x, k), is written into the formula.
  with_rows <- function(model, data, scope) {
    columns <- Filter(Negate(is.null), model$columns)
    names <- unique(unlist(lapply(model$formulas, all.vars)))
    if (!is.null(model$columns$position)) names <- setdiff(names, "position")
    # Some names stand for no values, such as the sum of C(f, sum).
    values <- lapply(setNames(nm = names), function(name) tryCatch(eval(as.name(name), data, scope), error = function(error) NULL))
    values <- Filter(function(value) !is.null(value) && !is.function(value), values)
    row_names <- if (is.data.frame(data)) rownames(data) else seq_len(max(vapply(values, NROW, 0)))
    rows <- match(names(model$fitted), row_names)
    if (anyNA(rows)) stop("The data lack rows that the fit used. Give the fit's own data frame as `data`.", call. = FALSE)
    is_column <- vapply(values, NROW, 0) == length(row_names)
    if (any(vapply(values[is_column], NCOL, 0) > 1)) stop("A formula names a matrix. Name its columns, as in cbind(a, b).", call. = FALSE)
    written_out <- function(expression) do.call(substitute, list(expression, lapply(values[!is_column], c)))
    for (predictor in unlist(lapply(model$formulas, predictors_of)))
      model$estimates$term <- gsub(text_of(predictor), text_of(written_out(predictor)), model$estimates$term, fixed = TRUE)
    model$formulas <- lapply(model$formulas, written_out)
    # Weights and an offset that were arguments of the fit become columns, under names that the data do not use.
    added <- setNames(tail(make.unique(c(names, names(columns)), "_"), length(columns)), names(columns))
    model$options$weights <- if (!is.null(columns$weights)) added[["weights"]]
    if (!is.null(columns$offset))
      model$formulas$formula[[3]] <- call("+", model$formulas$formula[[3]], call("offset", as.name(added[["offset"]])))
    used <- c(lapply(values[is_column], function(value) value[rows]), setNames(columns, added))
    # The rows that the fit left out stay as empty ones, so that a finding's row numbers are those of the data.
    places <- match(seq_along(row_names), rows)
    model$columns <- lapply(used, function(value) value[places])
    model$fitted <- model$fitted[places]
    if (anyNA(places)) {
      model$options$subset <- tail(make.unique(c(names(used), "in_fit"), "_"), 1)
      model$columns[[model$options$subset]] <- !is.na(places)
    }
    model
  }

  # The name that mixlens has for a factor's contrasts, which R gives as a function's name or as a matrix.
  contrast_kind <- function(contrasts, name) {
    for (kind in c("treatment", "sum", "helmert", "poly")) {
      known <- paste0("contr.", kind)
      if (if (is.matrix(contrasts)) isTRUE(all.equal(c(contrasts), c(get(known)(nrow(contrasts))))) else identical(contrasts, known)) return(kind)
    }
    stop("mixlens takes treatment, sum, Helmert and polynomial contrasts, and ", name, " has others.", call. = FALSE)
  }

  # The expressions that a formula's terms are made of, apart from the response and the grouping factors.
  predictors_of <- function(expression) {
    operator <- if (is.call(expression)) text_of(expression[[1]]) else ""
    if (operator == "~") return(predictors_of(expression[[length(expression)]]))
    if (operator %in% c("|", "||")) return(predictors_of(expression[[2]]))
    joins <- c("+", "-", "*", ":", "/", "^", "(", "%in%", "us", "diag", "cs", "homdiag", "homcs")
    if (operator %in% joins) unlist(lapply(as.list(expression)[-1], predictors_of)) else if (!is.numeric(expression)) list(expression)
  }

  # The one kind of contrasts that all the factors have, or else column=kind for each. C() in a formula speaks for itself.
  contrast_options <- function(model, scope) {
    predictors <- unique(unlist(lapply(model$formulas[names(model$formulas) != "correlation"], predictors_of)))
    kinds <- unlist(lapply(predictors, function(expression) {
      name <- text_of(expression)
      # What R cannot evaluate is a structure such as ar1(), which the command refuses by name.
      value <- tryCatch(eval(expression, lapply(model$columns, `[`, !is.na(model$fitted)), scope), error = function(error) NULL)
      if (startsWith(name, "C(") || !(is.factor(value) || is.character(value) || is.logical(value))) return(NULL)
      own <- list(model$contrasts[[name]], attr(value, "contrasts"), unname(getOption("contrasts"))[1 + is.ordered(value)])
      setNames(contrast_kind(Find(Negate(is.null), own), name), all.vars(expression)[1])
    }))
    others <- kinds[kinds != "treatment"]
    if (length(unique(kinds)) == 1) unique(others) else unique(sprintf("%s=%s", names(others), others))
  }

  # ---- The files and the command ----

  json_texts <- function(texts) {
    escaped <- gsub('(["\\\\])', "\\\\\\1", enc2utf8(as.character(texts)))
    for (code in 1:31) escaped <- gsub(intToUtf8(code), sprintf("\\u%04x", code), escaped, fixed = TRUE)
    ifelse(is.na(texts), "null", paste0('"', escaped, '"'))
  }

  json_cells <- function(values) {
    if (is.character(values) || is.factor(values)) return(json_texts(values))
    ifelse(is.na(values), "null", if (is.logical(values)) tolower(values) else sprintf("%.17g", as.numeric(values)))
  }

  json_list <- function(items) paste0("[", paste(items, collapse = ","), "]")

  # A factor goes with its levels, so that their order is R's.
  json_column <- function(values) {
    if (!is.character(values) && !is.factor(values)) return(json_list(json_cells(values)))
    sprintf('{"levels":%s,"values":%s}', json_list(json_texts(levels(factor(values)))), json_list(json_texts(values)))
  }

  write_files <- function(model, files) {
    columns <- paste0(json_texts(names(model$columns)), ":", vapply(model$columns, json_column, ""), collapse = ",")
    writeLines(paste0("{", columns, "}"), files$rows, useBytes = TRUE)
    fields <- Map(function(name, values) sprintf('"%s":%s', name, json_cells(values)), names(model$estimates), model$estimates)
    writeLines(json_list(paste0("{", do.call(paste, c(fields, sep = ",")), "}")), files$estimates, useBytes = TRUE)
  }

  run <- function(command, arguments) {
    output <- tryCatch(
      suppressWarnings(system2(command[1], shQuote(c(command[-1], arguments)), stdout = TRUE, stderr = TRUE)),
      error = function(error) stop("Could not run ", command[1], ". Install Node.js and mixlens, or give `command`.", call. = FALSE))
    Encoding(output) <- "UTF-8"
    if (!is.null(attr(output, "status"))) stop(paste(output, collapse = "\n"), call. = FALSE)
    output
  }

  # mixlens finds each cluster's effects for itself, so this tests the variances as well as the coefficients and the coding.
  check_fitted <- function(fitted, file) {
    ours <- read.csv(file, check.names = FALSE)
    theirs <- unname(fitted[ours$row])
    gaps <- abs(ours$fitted_conditional - theirs)
    worst <- which.max(gaps)
    if (isTRUE(all(gaps <= tolerance * sd(ours$observed)))) return(invisible())
    stop(sprintf(paste(
      "mixlens does not get R's fitted values (in row %s: %.6g for %.6g), so it would not be checking your model.",
      "The data may have changed since the fit. Or poly(), ns() or scale() saw rows that the fit then left out:",
      "drop those rows first, and fit again."), names(fitted)[ours$row[worst]], ours$fitted_conditional[worst], theirs[worst]), call. = FALSE)
  }

  function(fit, data = NULL, report = file.path(folder, "report.html"), open = interactive(), folder = tempfile("mixlens"),
           command = default_command) {
    translate <- if (inherits(fit, c("lmerMod", "glmerMod"))) from_lme4 else if (inherits(fit, "glmmTMB")) from_glmmTMB else
      if (identical(class(fit), "lme")) from_nlme else stop("mixlens takes a fit from lmer, glmer, glmer.nb, glmmTMB or lme.", call. = FALSE)
    scope <- environment(formula(fit))
    if (is.null(data)) data <- if (inherits(fit, "lme") && !is.null(fit$data)) fit$data else eval(getCall(fit)$data, scope)
    model <- with_rows(translate(fit), data, scope)

    dir.create(folder, showWarnings = FALSE, recursive = TRUE)
    files <- lapply(c(rows = "rows.json", estimates = "estimates.json", fitted = "fitted.csv"), function(name) file.path(folder, name))
    write_files(model, files)
    options <- c(lapply(model$formulas, text_of), model$options, list(contrasts = contrast_options(model, scope), parameters = files$estimates))
    flags <- unlist(Map(function(name, values) sprintf("--%s=%s", name, values), names(options), lapply(options, as.character)))
    run(command, c("fit", files$rows, flags, "--json", "--rows", files$fitted))
    check_fitted(model$fitted, files$fitted)
    writeLines(run(command, c("fit", files$rows, flags, "--report", report)))
    if (open) browseURL(normalizePath(report))
    invisible(report)
  }
})
