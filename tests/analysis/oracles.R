# Prints what test_against_r.py stores. Its argument is the file that `trials()` there gives.
d <- read.csv(commandArgs(TRUE)[1])
options(digits = 10)
if (requireNamespace("lme4", quietly = TRUE)) {
  d$log_position <- log(d$position) - mean(log(d$position))
  print(packageVersion("lme4"))
  print(coef(summary(lme4::glmer(
    correct ~ arm * log_position + (1 + log_position || participant) + (1 + log_position || picture),
    d, binomial))))
}
if (requireNamespace("fixest", quietly = TRUE)) {
  print(packageVersion("fixest"))
  print(fixest::coeftable(fixest::feols(
    correct ~ log(position) | participant + picture, d, cluster = ~picture,
    fixef.rm = "none", ssc = fixest::ssc(K.fixef = "full"))))
}
