# R's answers for trees and ROC curves on synthetic data. In this folder: Rscript trees.R
# It writes trees.csv and trees.json, and needs the packages rpart, pROC and jsonlite.
suppressMessages({library(rpart); library(pROC); library(jsonlite)})
set.seed(20)
n <- 600
d <- data.frame(x = round(rnorm(n), 4), small = sample(0:9, n, TRUE),
                plan = factor(sample(LETTERS[1:4], n, TRUE)),
                region = factor(sample(sprintf("R%02d", 1:11), n, TRUE)))
d$z <- round(d$x + rnorm(n), 4)
d$band <- cut(d$x + rnorm(n), c(-Inf, -1, 0, 1, Inf), paste0("b", 1:4), ordered_result = TRUE)
signal <- d$x + 0.2 * d$small + rnorm(11)[d$region] + (d$plan == "B") - 1
d$exposure <- round(runif(n, 0.1, 2), 3)
d$weight <- round(runif(n, 0.2, 3), 3)
d$amount <- round(signal + rnorm(n), 4)
d$yes <- factor(ifelse(signal + rlogis(n) > 0.5, "yes", "no"))
d$grade <- cut(signal + rnorm(n), c(-Inf, -1, 0, 1.5, Inf), paste0("g", 1:4))
d$claims <- rpois(n, d$exposure * exp(0.5 * signal))
d$fold <- sample(rep(0:4, length.out = n))
for (name in c("x", "small", "plan")) d[[name]][runif(n) < 0.12] <- NA
write.csv(d, "trees.csv", row.names = FALSE, quote = FALSE)
inputs <- c("x", "z", "small", "plan", "region", "band")

grow <- function(case, rows, cp) {
  response <- if (is.null(case$exposure)) case$target else "cbind(exposure, claims)"
  table <- d[rows, ]
  call <- list(reformulate(inputs, response), table, minsplit = 60, minbucket = 20, cp = cp, xval = 0,
               weights = if (is.null(case$weights)) rep(1, nrow(table)) else table$weight)
  call$parms <- case$parms
  do.call(rpart, call)
}

# From the definition: the subtree with the least risk + price x leaves.
best_subtree <- function(frame, price, id = 1) {
  node <- frame[as.character(id), ]
  leaf <- list(risk = node$dev, leaves = 1, snip = if (node$var != "<leaf>") id)
  if (node$var == "<leaf>") return(leaf)
  sides <- lapply(2 * id + 0:1, function(child) best_subtree(frame, price, child))
  split <- list(risk = sides[[1]]$risk + sides[[2]]$risk, leaves = sides[[1]]$leaves + sides[[2]]$leaves,
                snip = c(sides[[1]]$snip, sides[[2]]$snip))
  if (split$risk + price * split$leaves < leaf$risk + price - 1e-9) split else leaf
}

# Every subtree between two known ones, by trying the price at which those two cost the same.
between <- function(frame, small, large) {
  price <- (small$risk - large$risk) / (large$leaves - small$leaves)
  found <- best_subtree(frame, price)
  if (found$leaves == small$leaves) return(data.frame(price, leaves = small$leaves, risk = small$risk))
  rbind(between(frame, small, found), between(frame, found, large))
}

pruned <- function(fit, cp) {
  snip <- best_subtree(fit$frame, cp * fit$frame$dev[1])$snip
  if (length(snip)) snip.rpart(fit, snip) else fit
}

answer <- function(case, cp = 0.0043) {
  whole <- grow(case, seq_len(n), -1)
  root <- whole$frame$dev[1]
  last <- best_subtree(whole$frame, cp * root)
  steps <- rbind(between(whole$frame, list(risk = root, leaves = 1), last),
                 data.frame(price = cp * root, leaves = last$leaves, risk = last$risk))
  table <- data.frame(cp = steps$price / root, splits = steps$leaves - 1, rel_error = steps$risk / root)
  fit <- pruned(whole, cp)
  rivals <- 1 + seq_len(whole$frame$ncompete[1])
  standing_in <- max(rivals) + seq_len(whole$frame$nsurrogate[1])
  shown <- function(rows, scale = 1) data.frame(column = rownames(whole$splits)[rows], row.names = NULL,
    score = whole$splits[rows, "improve"] * scale, adjusted = whole$splits[rows, "adj"])
  out <- list(case = case[names(case) != "parms"], cp_table = table,
              predictions = unname(predict(fit, d[1:150, ])),
              rivals = shown(c(1, rivals), if (whole$method == "anova") root else 1),
              surrogates = shown(standing_in),
              importance = as.list(rpart:::importance(fit)))
  if (whole$method == "anova") {
    typical <- c(1, sqrt(table$cp[-1] * head(table$cp, -1)))
    losses <- matrix(0, n, length(typical))
    for (fold in 0:4) {
      held <- d$fold == fold
      own <- grow(case, !held, -1)
      for (k in seq_along(typical))
        losses[held, k] <- (d$amount[held] - predict(pruned(own, typical[k]), d[held, ]))^2
    }
    out$cv_error <- colSums(losses) / root
    out$cv_se <- sqrt(colSums(scale(losses, scale = FALSE)^2)) / root
  }
  out
}

cases <- list(
  regression = list(target = "amount"),
  gini = list(target = "yes"),
  entropy = list(target = "yes", parms = list(split = "information"), set = list(criterion = "entropy")),
  weights = list(target = "yes", weights = "weight"),
  priors = list(target = "yes", parms = list(prior = c(0.3, 0.7)), set = list(priors = "0.3,0.7")),
  loss = list(target = "yes", parms = list(loss = rbind(c(0, 1), c(3.5, 0))), set = list(loss = "0,1;3.5,0")),
  four_classes = list(target = "grade"),
  four_classes_entropy = list(target = "grade", weights = "weight", parms = list(split = "information"),
                              set = list(criterion = "entropy")),
  four_classes_loss = list(target = "grade", parms = list(loss = abs(outer(1:4, 1:4, "-"))),
                           set = list(loss = "0,1,2,3;1,0,1,2;2,1,0,1;3,2,1,0")),
  poisson = list(target = "claims", exposure = "exposure"),
  poisson_weights = list(target = "claims", exposure = "exposure", weights = "weight"))

# Rounded, so that many scores tie.
curves <- lapply(list(d$z, round(d$amount)), function(score) roc(d$yes, score, direction = "<", quiet = TRUE))
rocs <- list(intervals = lapply(curves, function(curve) as.numeric(ci.auc(curve, method = "delong"))),
             paired_p = roc.test(curves[[1]], curves[[2]], method = "delong")$p.value)
write_json(list(trees = lapply(cases, answer), roc = rocs), "trees.json", auto_unbox = TRUE, digits = I(11))
