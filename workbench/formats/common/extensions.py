"""The usual extensions of data files. A file's content, not its extension, selects its reader."""

BINARY_EXTENSIONS = (
    *(".rda", ".rdata", ".rds", ".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt", ".omv"),
    *(".xlsx", ".parquet", ".shp"),
)
TABLE_EXTENSIONS = (
    *BINARY_EXTENSIONS,
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".xls", ".xlsm", ".ods", ".geojson"),
)
COMPRESSED_EXTENSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
