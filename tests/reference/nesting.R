# R's tests of nested GLMs, on the synthetic table that regression.R wrote.
# In this folder: Rscript nesting.R. It writes nesting.json, and needs MASS, nnet, statmod, jsonlite.
suppressMessages({library(MASS); library(nnet); library(statmod); library(splines); library(jsonlite)})
d <- read.csv("regression.csv", stringsAsFactors = TRUE)
close <- glm.control(1e-13, 200)
last <- function(table, ...) unname(unlist(tail(as.data.frame(table), 1)[c(...)]))
chi <- function(smaller, larger, family)
  last(anova(glm(smaller, family, d, control = close), glm(larger, family, d, control = close),
             test = "Chisq"), "Df", "Deviance", "Pr(>Chi)")
f <- function(smaller, larger, family)
  last(anova(glm(smaller, family, d, weight, control = close),
             glm(larger, family, d, weight, control = close), test = "F"), "Df", "F", "Pr(>F)")
write_json(list(
  added = chi(claims ~ x + offset(log(exposure)), claims ~ x * plan + offset(log(exposure)), poisson),
  merged = chi(yes ~ x + coast, yes ~ x + region, binomial),
  bands = chi(claims ~ cut(small, c(-1, 4.5, 99)), claims ~ cut(small, c(-1, 2.5, 4.5, 7.5, 99)), poisson),
  offset = chi(claims ~ x + offset(prior), claims ~ x + prior, poisson),
  aliased = chi(yes ~ twice, yes ~ x + small, binomial),
  spline = f(cost ~ x, cost ~ ns(x, 4), Gamma("log")),
  polynomial = f(amount ~ year, amount ~ poly(year, 3), gaussian),
  quasi = f(visits ~ x, visits ~ x + region, quasipoisson),
  tweedie = f(loss ~ x, loss ~ x + region, tweedie(1.5, 0)),
  negative_binomial = last(anova(glm.nb(visits ~ x, d), glm.nb(visits ~ x + region, d)), 6, 7, 8),
  multinomial = last(anova(multinom(grade ~ x, d, reltol = 1e-14, trace = FALSE),
                           multinom(grade ~ x + plan, d, reltol = 1e-14, trace = FALSE)), 5, 6, 7)
), "nesting.json", digits = I(10))
