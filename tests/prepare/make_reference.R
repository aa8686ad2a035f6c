# Writes reference.json: synthetic data, and R's answers on it. Run it in this folder.
set.seed(4)
n <- 60
x <- round(rlnorm(n), 3)
g <- sample(c("a", "b", "c"), n, TRUE)
y <- round(x + (g == "b") + rnorm(n), 3)
k <- ifelse(y > 1.5, "yes", "no")
q <- unname(quantile(x, c(0.25, 0.75)))
bins <- cut(x, quantile(x, 0:4 / 4), include.lowest = TRUE, labels = FALSE)
widths <- cut(x, 3, labels = FALSE)
answers <- list(
  x = x, g = g, y = y, k = k,
  standardised = as.vector(scale(x)),
  capped = pmin(pmax(x, q[1] - 1.5 * IQR(x)), q[2] + 1.5 * IQR(x)),
  bins = bins, widths = widths, smoothed = ave(x, bins),
  numbers = n * cor(x, y)^2,
  mixed = n * summary(lm(y ~ g))$r.squared,
  categories = unname(chisq.test(g, k, correct = FALSE)$statistic),
  log_p = c(pchisq(9, 2, lower.tail = FALSE, log.p = TRUE),
            pchisq(5000, 30, lower.tail = FALSE, log.p = TRUE))
)
jsonlite::write_json(answers, "reference.json", digits = NA, auto_unbox = TRUE)
