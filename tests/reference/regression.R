# R's answers for regressions on synthetic data. In this folder: Rscript regression.R
# It writes regression.csv and regression.json, and needs MASS, nnet, glmnet, statmod and jsonlite.
suppressMessages({library(MASS); library(nnet); library(glmnet); library(statmod)
                  library(splines); library(jsonlite)})
set.seed(5)
n <- 400
d <- data.frame(x = round(rnorm(n), 4), small = sample(0:9, n, TRUE), noise = round(rnorm(n), 4),
                year = sample(1990:2020, n, TRUE),
                plan = factor(sample(LETTERS[1:3], n, TRUE, c(0.25, 0.5, 0.25))),
                region = factor(sample(paste0("R", 1:5), n, TRUE, c(1, 1, 1, 3, 1))))
d$z <- round(d$x + rnorm(n), 4)
d$twice <- 2 * d$x - d$small
d$coast <- factor(ifelse(d$region %in% c("R1", "R2"), "yes", "no"))
d$holes <- ifelse(runif(n) < 0.15, NA, d$z)
signal <- 0.5 * d$x + 0.06 * d$small + 0.4 * (d$plan == "A") * (1 + d$x) +
  c(-0.4, 0, 0.3, 0, 0.05)[d$region]
d$exposure <- round(runif(n, 0.2, 2), 3)
d$weight <- round(runif(n, 0.3, 3), 3)
d$trials <- sample(1:12, n, TRUE)
d$prior <- round(rnorm(n, 0, 0.3), 3)
d$amount <- round(signal + rnorm(n), 4)
d$yes <- factor(ifelse(signal + rlogis(n) > 1.2, "yes", "no"))
d$share <- rbinom(n, d$trials, plogis(signal)) / d$trials
d$grade <- cut(signal + rnorm(n), c(-Inf, 0, 1, Inf), c("g1", "g2", "g3"))
d$claims <- rpois(n, d$exposure * exp(signal))
d$visits <- rnegbin(n, d$exposure * exp(1 + signal), 2)
d$count <- rpois(n, 12 + 3 * signal)
d$cost <- round(rgamma(n, 3, 3 / exp(1 + 0.4 * signal)), 4)
d$loss <- round(d$claims * rgamma(n, 2), 4)
d$fold <- sample(rep(0:4, length.out = n))
write.csv(d, "regression.csv", row.names = FALSE, quote = FALSE)
as_read <- d
for (name in c("plan", "region", "coast"))
  d[[name]] <- relevel(d[[name]], names(which.max(table(d[[name]]))))
d$filled <- ifelse(is.na(d$holes), median(d$holes, na.rm = TRUE), d$holes)
first <- 1:10
usual <- c("x", "z", "small", "plan", "region")

# A case is Leafwise's request, and the right side of the same model in R.
case <- function(target, family, link, ..., predictors = usual, weights = NULL, exposure = NULL,
                 r = paste(predictors, collapse = " + "), same_basis = TRUE)
  list(target = target, predictors = I(predictors), weights = weights, exposure = exposure, r = r,
       same_basis = same_basis, settings = list(family = family, link = link, ...))

# A count takes its exposure as an offset. An amount is divided by it, and weighted by it.
per_unit <- function(case) !is.null(case$exposure) && !grepl("poisson|negative", case$settings$family)

run <- function(case, right = case$r) {
  s <- case$settings
  counts <- !is.null(case$exposure) && !per_unit(case)
  formula <- reformulate(c(right, if (counts) "offset(log(exposure))"), case$target)
  d$w <- if (is.null(case$weights)) 1 else d[[case$weights]]
  if (per_unit(case)) {
    d[[case$target]] <- d[[case$target]] / d$exposure
    d$w <- d$w * d$exposure
  }
  control <- glm.control(if (any(c("twice", "coast") %in% case$predictors)) 1e-9 else 1e-14, 500)
  if (s$family == "negative_binomial")
    return(do.call(glm.nb, list(formula, d, weights = quote(w), control = glm.control(1e-11, 100))))
  link <- sub("inverse_square", "1/mu^2", s$link)
  family <- switch(s$family, tweedie = tweedie(s$power, 0), gamma = Gamma(link),
                   quasi_poisson = quasipoisson(link), inverse_gaussian = inverse.gaussian(link),
                   get(s$family)(link))
  d$m <- mean(as.numeric(d[[case$target]]) - is.factor(d[[case$target]]))
  do.call(glm, list(formula, family, d, weights = quote(w), mustart = quote(m), control = control))
}

inflation <- function(fit) {  # Fox and Monette (1992)
  kept <- !is.na(coef(fit))
  r <- cov2cor(vcov(fit)[kept, kept][-1, -1, drop = FALSE])
  owner <- attr(model.matrix(fit), "assign")[kept][-1]
  setNames(lapply(unique(owner), function(term) {
    own <- owner == term
    det(r[own, own, drop = FALSE]) * det(r[!own, !own, drop = FALSE]) / det(r)
  }), labels(terms(fit))[unique(owner)])
}

describe <- function(case) {
  fit <- run(case)
  stopifnot(fit$converged)
  table <- coef(summary(fit))
  tests <- drop1(fit, test = if (case$settings$family == "gaussian") "F" else "LRT")[-1, ]
  rows <- function(m) lapply(split(as.data.frame(m), rownames(m)), function(row) unname(unlist(row)))
  c(case, list(
    coefficients = rows(table), aliased = I(names(which(is.na(coef(fit))))),
    deviance = deviance(fit), null_deviance = fit$null.deviance, df = df.residual(fit),
    dispersion = summary(fit)$dispersion, theta = fit$theta,
    aic = if (is.finite(fit$aic)) AIC(fit), bic = if (is.finite(fit$aic)) BIC(fit),
    drop_one = rows(cbind(tests[c("Df", "Deviance")], aic = if (is.finite(fit$aic)) tests$AIC else NA,
                          tests[ncol(tests) - 1:0])),
    inflation = inflation(fit),
    fitted = unname(fitted(fit)[first]) * if (per_unit(case)) d$exposure[first] else 1,
    leverage = unname(hatvalues(fit)[first]), standardised = unname(rstandard(fit)[first]),
    cooks = unname(cooks.distance(fit)[first])))
}

glms <- lapply(list(
  gaussian = case("amount", "gaussian", "identity"),
  gaussian_weighted = case("amount", "gaussian", "identity", weights = "weight"),
  gaussian_log = case("cost", "gaussian", "log"),
  gaussian_inverse = case("cost", "gaussian", "inverse"),
  logit = case("yes", "binomial", "logit"),
  logit_weighted = case("yes", "binomial", "logit", weights = "trials"),
  probit = case("yes", "binomial", "probit"),
  cloglog = case("yes", "binomial", "cloglog"),
  cauchit = case("yes", "binomial", "cauchit"),
  shares = case("share", "binomial", "logit", weights = "trials"),
  logit_offset = case("yes", "binomial", "logit", offset = "prior",
                      predictors = c("x", "plan", "prior"), r = "x + plan + offset(prior)"),
  poisson = case("claims", "poisson", "log", exposure = "exposure"),
  poisson_weighted = case("claims", "poisson", "log", exposure = "exposure", weights = "weight"),
  poisson_sqrt = case("count", "poisson", "sqrt"),
  poisson_identity = case("count", "poisson", "identity"),
  quasi_poisson = case("visits", "quasi_poisson", "log", exposure = "exposure"),
  negative_binomial = case("visits", "negative_binomial", "log", exposure = "exposure"),
  gamma = case("cost", "gamma", "log"),
  gamma_weighted = case("cost", "gamma", "log", weights = "trials"),
  gamma_inverse = case("cost", "gamma", "inverse"),
  gamma_identity = case("cost", "gamma", "identity"),
  inverse_gaussian = case("cost", "inverse_gaussian", "log", weights = "weight"),
  inverse_square = case("cost", "inverse_gaussian", "inverse_square", predictors = c("small", "plan")),
  tweedie = case("loss", "tweedie", "log", power = 1.4, exposure = "exposure"),
  gamma_exposure = case("cost", "gamma", "log", exposure = "exposure", weights = "trials"),
  gaussian_exposure = case("cost", "gaussian", "identity", exposure = "exposure"),
  interactions = case("claims", "poisson", "log", exposure = "exposure",
                      terms = ". + x:plan + x:small + plan:region",
                      r = "x + z + small + plan + region + x:plan + x:small + plan:region"),
  three_way = case("amount", "gaussian", "identity", terms = "x*small*plan",
                   predictors = c("x", "small", "plan"), r = "x*small*plan"),
  slope_per_level = case("amount", "gaussian", "identity", terms = "plan + plan:x",
                         predictors = c("x", "plan"), r = "plan + plan:x"),
  aliased = case("yes", "binomial", "logit", predictors = c("x", "small", "twice", "region", "coast")),
  dropped_rows = case("amount", "gaussian", "identity", missing = "drop", predictors = c("x", "holes")),
  imputed = case("amount", "gaussian", "identity", predictors = c("x", "holes"), r = "x + filled",
                 same_basis = FALSE),
  curves = case("yes", "binomial", "logit", predictors = c("x", "z", "small", "year"),
                terms = "spline(x, 4) + bands(z, -1, 0.5) + poly(small, 2) + poly(year, 3)",
                r = "ns(x, 4) + cut(z, c(-Inf, -1, 0.5, Inf), right = FALSE) + poly(small, 2) + poly(year, 3)",
                same_basis = FALSE)
), describe)

wide <- c("x", "z", "small", "noise", "year", "plan", "region")
search <- function(case) {
  s <- case$settings
  if (identical(s$moves, "levels")) {
    flags <- model.matrix(reformulate(case$predictors), d)[, -1]
    d[colnames(flags)] <<- as.data.frame(flags)
    case$r <- paste(colnames(flags), collapse = " + ")
  }
  full <- run(case)
  least <- run(case, "1")
  fit <- stepAIC(if (s$stepwise == "forward") least else full, direction = s$stepwise, trace = 0,
                 scope = list(lower = formula(least), upper = formula(full)),
                 k = if (identical(s$penalty, "bic")) log(n) else 2)
  c(case, list(steps = I(as.character(fit$anova$Step)[-1]), criteria = I(fit$anova$AIC),
               deviance = deviance(fit)))
}
crossed <- paste(c(wide, "x:plan", "noise:plan", "z:small"), collapse = " + ")
steps <- lapply(list(
  backward = case("yes", "binomial", "logit", stepwise = "backward", predictors = wide),
  forward_bic = case("claims", "poisson", "log", stepwise = "forward", penalty = "bic",
                     exposure = "exposure", predictors = wide),
  gaussian = case("amount", "gaussian", "identity", stepwise = "both", weights = "weight",
                  predictors = wide),
  gamma = case("cost", "gamma", "log", stepwise = "backward", predictors = wide),
  theta = case("visits", "negative_binomial", "log", stepwise = "both", exposure = "exposure",
               predictors = wide),
  theta_forward = case("visits", "negative_binomial", "log", stepwise = "forward", penalty = "bic",
                       exposure = "exposure", predictors = wide),
  hierarchy = case("claims", "poisson", "log", stepwise = "both", exposure = "exposure",
                   predictors = wide, terms = crossed, r = crossed),
  hierarchy_forward = case("amount", "gaussian", "identity", stepwise = "forward",
                           predictors = wide, terms = crossed, r = crossed),
  levels = case("yes", "binomial", "probit", stepwise = "backward", moves = "levels",
                predictors = wide)
), search)

penalised <- function(case, family = case$settings$family) {
  x <- model.matrix(reformulate(case$predictors), as_read)[, -1]
  unit <- if (per_unit(case)) d$exposure else rep(1, n)
  shared <- list(x, if (per_unit(case)) d[[case$target]] / unit else d[[case$target]],
                 family = family, alpha = case$settings$alpha, thresh = 1e-16, maxit = 1e7,
                 weights = if (!is.null(case$weights)) d[[case$weights]] else unit,
                 offset = if (!is.null(case$exposure) && !per_unit(case)) log(d$exposure))
  glmnet.control(epsnr = 1e-14, mxitnr = 1000)
  fit <- do.call(glmnet, c(shared, list(lambda = case$settings$lambda * c(4, 2, 1))))
  cv <- if (is.character(family)) do.call(cv.glmnet, c(shared, list(foldid = d$fold + 1,
    lambda = do.call(glmnet, shared)$lambda)))
  case$settings$link <- NULL
  own <- if (is.list(coef(fit))) unname(coef(fit)) else list(coef(fit))
  own <- lapply(own, function(each) setNames(as.list(each[, 3]), c("(Intercept)", colnames(x))))
  c(case, list(coefficients = own, lambdas = cv$lambda, cv_error = unname(cv$cvm),
               cv_standard_error = unname(cv$cvsd), cv_min = cv$lambda.min, cv_1se = cv$lambda.1se))
}
net <- function(target, family, alpha, lambda, ...)
  case(target, family, NULL, alpha = alpha, lambda = lambda, predictors = wide, ...)
nets <- list(
  lasso = penalised(net("amount", "gaussian", 1, 0.05)),
  ridge = penalised(net("amount", "gaussian", 0, 0.7)),
  mixed_weighted = penalised(net("amount", "gaussian", 0.4, 0.1, weights = "weight")),
  binomial = penalised(net("yes", "binomial", 1, 0.02)),
  poisson = penalised(net("claims", "poisson", 0.5, 0.1, exposure = "exposure")),
  tweedie = penalised(net("loss", "tweedie", 1, 0.05, exposure = "exposure"), tweedie(1.5, 0)),
  gamma = penalised(net("cost", "gamma", 0.7, 0.02), Gamma("log")),
  multinomial_lasso = penalised(net("grade", "multinomial", 1, 0.01)),
  multinomial_ridge = penalised(net("grade", "multinomial", 0, 0.05)),
  multinomial_mixed = penalised(net("grade", "multinomial", 0.5, 0.02, weights = "weight")))

multinomial <- multinom(grade ~ x + z + small + plan + region, d, weights = weight, Hess = TRUE,
                        reltol = 1e-15, maxit = 2000, trace = FALSE)
smaller <- update(multinomial, . ~ . - region)
least_squares <- lm(amount ~ x + z + small + plan + region, d)
write_json(list(
  glms = glms, steps = steps, nets = nets,
  multinomial = list(terms = colnames(coef(multinomial)), coefficients = unname(coef(multinomial)),
                     errors = unname(summary(multinomial)$standard.errors), aic = AIC(multinomial),
                     deviance = deviance(multinomial), without_region = deviance(smaller),
                     fitted = unname(fitted(multinomial)[first, ])),
  least_squares = c(summary(least_squares)[c("r.squared", "adj.r.squared", "sigma")],
                    f = summary(least_squares)$fstatistic[[1]],
                    list(interval = unname(confint(least_squares)["x", ])))
), "regression.json", auto_unbox = TRUE, digits = I(10), null = "null", na = "null")
