# R's answers for summaries, correlations, PCA and clusters on synthetic data.
# In this folder: Rscript explore.R. It writes explore.csv and explore.json, and needs jsonlite.
library(jsonlite)
set.seed(4)
n <- 120
blob <- sample(1:3, n, TRUE, c(0.5, 0.3, 0.2))
d <- data.frame(a = rnorm(n, c(0, 4, 1)[blob]), b = 30 * rnorm(n, c(0, 1, 5)[blob]))
d$c <- 1e6 + d$a + rnorm(n)
d$e <- exp(rnorm(n, d$b / 100))
d <- round(d, 5)
d$plan <- sample(c("A", "B", "C"), n, TRUE)
d$exposure <- round(runif(n, 0.1, 2), 2)
d$claims <- rpois(n, d$exposure * blob)
d$a[sample(n, 9)] <- NA
d$b[sample(n, 6)] <- NA
write.csv(d, "explore.csv", row.names = FALSE, quote = FALSE)

x <- d[c("a", "b", "c", "e")]
complete <- na.omit(x)
components <- function(scaled) {
  fit <- prcomp(complete, scale. = scaled)
  list(sd = fit$sdev, loadings = t(fit$rotation), scores = t(fit$x))
}
distances <- dist(scale(complete))
silhouette <- function(cluster) {
  m <- as.matrix(distances)
  mean(sapply(seq_along(cluster), function(i) {
    if (sum(cluster == cluster[i]) == 1) return(0)
    means <- tapply(m[i, -i], cluster[-i], mean)
    own <- means[[cluster[i]]]
    other <- min(means[-cluster[i]])
    (other - own) / max(own, other)
  }))
}
tree <- function(method) {
  fit <- hclust(distances, method)
  list(heights = fit$height, cuts = t(cutree(fit, 2:6)), silhouette = silhouette(cutree(fit, 3)))
}
write_json(list(
  summaries = lapply(x, function(v) unname(c(mean(v, na.rm = TRUE), sd(v, TRUE), quantile(v, na.rm = TRUE)))),
  boxes = lapply(split(d$e, d$plan), function(v) unname(quantile(v, 1:3 / 4))),
  pearson = cor(x, use = "pairwise.complete.obs"),
  spearman = cor(round(x), use = "pairwise.complete.obs", method = "spearman"),
  rates = unname(tapply(d$claims, d$plan, sum) / tapply(d$exposure, d$plan, sum)),
  crossed = unclass(addmargins(table(d$plan, d$claims))),
  scaled = components(TRUE), unscaled = components(FALSE),
  trees = lapply(c(complete = "complete", average = "average", single = "single", ward = "ward.D2"), tree),
  within = sapply(1:8, function(k) kmeans(scale(complete), k, 100, nstart = 2000)$tot.withinss)
), "explore.json", auto_unbox = TRUE, digits = I(12))
