# Writes one small synthetic table in every format that Leafwise opens, for `leafwise selftest`.
# From the top folder: Rscript scripts/make_format_samples.R
# It needs the R package haven, LibreOffice, and the .venv that scripts/dev.py sets up.
setwd("resources/formats")
Sys.unsetenv("LD_LIBRARY_PATH")  # R sets it, and it misleads the other programs
loans <- data.frame(amount = c(120.5, 80, NA, 45.25), plan = c("A", "B", "B", "A"))
write.csv(loans, "loans.csv", row.names = FALSE, na = "")
write.table(loans, "loans.tsv", sep = "\t", row.names = FALSE, na = "")
saveRDS(loans, "loans.rds")
save(loans, file = "loans.rda")
haven::write_sav(loans, "loans.sav")
haven::write_sav(loans, "loans.zsav", compress = "zsav")
haven::write_dta(loans, "loans.dta")
haven::write_sas(loans, "loans.sas7bdat")
haven::write_xpt(loans, "loans.xpt")
writeLines(c("@relation loans", "@attribute amount numeric", "@attribute plan {A,B}", "@data",
             paste(ifelse(is.na(loans$amount), "?", loans$amount), loans$plan, sep = ",")), "loans.arff")
for (packer in list(c("gz", gzfile), c("bz2", bzfile), c("xz", xzfile))) {
  packed <- packer[[2]](paste0("loans.csv.", packer[[1]]), "w")
  writeLines(readLines("loans.csv"), packed)
  close(packed)
}
for (suffix in c("xlsx", "xls", "ods")) system2("soffice", c("--headless", "--convert-to", suffix, "loans.csv"))
python <- function(...) system2("../../.venv/bin/python", c(...))
python("-m", "zipfile", "-c", "loans.zip", "loans.csv")
python("-c", shQuote("import pandas; pandas.read_csv('loans.csv').to_parquet('loans.parquet')"))
python("-c", shQuote("import pandas, pyreadstat; pyreadstat.write_por(pandas.read_csv('loans.csv').rename(columns=str.upper), 'loans.por')"))
