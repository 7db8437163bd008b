# Run by record.py. The table's columns are the inputs, the target and the fold.
arguments <- commandArgs(trailingOnly = TRUE)
say <- function(name, values) cat(name, format(unname(values), digits = 12), "\n")

if (arguments[1] == "versions") {
  packages <- c("base", "earth", "lmtest", "car")
  cat(paste("R", packages, sapply(packages, function(name) format(packageVersion(name))), collapse = ", "))
  quit()
}

table <- as.matrix(read.csv(arguments[2], header = FALSE))
x <- table[, seq_len(ncol(table) - 2)]
y <- table[, ncol(table) - 1]
fold <- table[, ncol(table)]

if (arguments[1] == "mars") {
  errors <- lapply(unique(fold), function(held) {
    fit <- earth::earth(x[fold != held, ], y[fold != held], nk = 50)
    predict(fit, x[fold == held, ]) - y[fold == held]
  })
  say("rmse", sqrt(mean(unlist(errors)^2)))
} else {
  fit <- lm(y ~ x)
  say("coefficients", coef(summary(fit))[, 1])
  say("standard_errors", coef(summary(fit))[, 2])
  say("p", coef(summary(fit))[, 4])
  tests <- list(
    shapiro_wilk = shapiro.test(residuals(fit)),
    breusch_pagan = lmtest::bptest(fit),
    durbin_watson = lmtest::dwtest(fit)
  )
  for (name in names(tests)) say(name, c(tests[[name]]$statistic, tests[[name]]$p.value))
  outlier <- car::outlierTest(fit, n.max = 1)
  say("bonferroni_outlier", c(outlier$rstudent, min(1, length(y) * outlier$p), as.integer(names(outlier$p)) - 1))
}
