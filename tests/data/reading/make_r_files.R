# Writes the synthetic R files beside this script: Rscript make_r_files.R
claims <- data.frame(
  size = factor(c("small", "large", NA), c("small", "medium", "large"), ordered = TRUE),
  n = c(1L, NA, 3L),
  paid = c(1.5, NA, Inf),
  open = c(TRUE, NA, FALSE),
  town = c("서울", NA, iconv("Köln", "UTF-8", "latin1")),
  day = as.Date(c("2024-01-31", NA, "1960-02-03")),
  at = as.POSIXct(c("2024-01-31 10:30", NA, "2024-02-01 00:00"), tz = "UTC"),
  id = 1:3,
  row.names = c("a", "b", "c")
)
rates <- matrix(1:4, 2, dimnames = list(NULL, c("x", "y")))
note <- "not a table"
save(note, claims, rates, file = "tables.rda", compress = "xz")
saveRDS(claims, "claims.rds")

survey <- data.frame(n = 1:4)
survey$sex <- haven::labelled(c(1, 2, 2, haven::tagged_na("a")), c(male = 1, female = 2), "Your sex")
survey$income <- haven::labelled_spss(c(10, -99, 30, 998), c(refused = -99), -99, c(990, 999))
survey$town <- haven::labelled(c("L", "Y", "L", NA), c(Leeds = "L", York = "Y"))
# Each of these holds something that is no data: byte code, raw bytes, environments of all sorts.
fit <- glm(n ~ 1, poisson, survey)
bytes <- as.raw(1:3)
dots <- (function(...) environment())(1, 2)
package <- as.environment("package:stats")
nested <- compiler::cmpfun(eval(call("function", NULL, call("c", compiler::cmpfun(function(x) x + x)))))
suppressWarnings(save(bytes, dots, fit, nested, package, rates, survey, file = "workspace.rda", compress = "xz"))
