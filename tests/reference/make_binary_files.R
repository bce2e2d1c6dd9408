# Writes simulated R files to tests/data/binary_files. Needs R 4.5 or later, built with zstd.
setwd("tests/data/binary_files")
d <- data.frame(x = c(1.5, NA, 3), g = factor(c("b", "a", "b"), c("b", "a")))
saveRDS(d, "zstd.rds", compress = "zstd")
connection <- zstdfile("zstd.rda", "wb")
save(d, file = connection)
close(connection)

nested <- list()
for (depth in 1:3000) nested <- list(nested)
invalid_text <- rawToChar(as.raw(c(0x61, 0x81, 0x8d, 0xff)))
invalid_list <- setNames(list(1), invalid_text)
save(nested, invalid_text, invalid_list, d, file = "unrelated_objects.RData")

# "Москва" and "Омск" in Windows-1251, with no encoding mark.
to_unmarked <- function(text) rawToChar(iconv(text, "UTF-8", "CP1251", toRaw = TRUE)[[1]])
saveRDS(data.frame(city = c(to_unmarked("Москва"), to_unmarked("Омск"))), "cp1251.rds", version = 2)

# The columns stay deferred, so the file has the numbers and the scipen of each call.
as_text <- function(scipen) {
  old_options <- options(scipen = scipen)
  on.exit(options(old_options))
  as.character(c(100000, 0.00001, 123))
}
deferred <- list(fixed = as_text(100), default = as_text(0), scientific = as_text(-5))
saveRDS(structure(deferred, class = "data.frame", row.names = c(NA, -3L)), "scipen.rds")
writeLines(vapply(deferred, paste, "", collapse = " "), "scipen.txt")

times <- c("2024-01-15 20:00:00", "2024-07-15 20:00:00", "2024-03-10 03:00:00")
trust <- structure(c(1, 5, 99), labels = c(Low = 1, High = 5, Refused = 99),
  class = c("haven_labelled", "vctrs_vctr", "double"))
zoned <- data.frame(time = as.POSIXct(times, tz = "America/New_York"))
zoned$trust <- trust
saveRDS(zoned, "zoned.rds")
