"""The files behind a Source, and whether they still have the content that was imported."""

from pathlib import Path

from workbench.data.source import Source
from workbench.files import compute_file_digest

# For the suffix of a main file: the suffixes of the files beside it that its reader also uses.
_SIDECAR_SUFFIXES = frozendict({".shp": (".dbf", ".prj", ".cpg")})


def find_catalog(path: Path) -> Path | None:
    """Return the SAS catalogue beside `path`: its namesake, formats.sas7bcat, or the only one."""
    catalogs = {
        sibling.stem.lower(): sibling
        for sibling in path.resolve().parent.glob("*.sas7bcat", case_sensitive=False)
        if not sibling.name.startswith(".")
    }
    only_catalog = next(iter(catalogs.values())) if len(catalogs) == 1 else None
    return catalogs.get(path.stem.lower()) or catalogs.get("formats") or only_catalog


def list_source_paths(path: Path) -> list[Path]:
    """Return `path`, followed by the existing sidecar files that are read with it."""
    if path.suffix.lower() == ".sas7bdat" and (catalog_path := find_catalog(path)):
        return [path, catalog_path]
    suffixes = _SIDECAR_SUFFIXES.get(path.suffix.lower(), ())
    candidates = (
        path.with_suffix(spelling) for suffix in suffixes for spelling in (suffix, suffix.upper())
    )
    sidecars = {sidecar.suffix.lower(): sidecar for sidecar in candidates if sidecar.is_file()}
    return [path, *sidecars.values()]


def compute_source_digest(path: Path) -> str:
    """Return a digest of the content of `path` and its sidecars, or "" if `path` is unreadable."""
    digests = [compute_file_digest(source_path) for source_path in list_source_paths(path)]
    return " ".join(digests) if digests[0] else ""


def is_source_file_current(source: Source) -> bool:
    """Return whether the file at `source.path` is known to hold the bytes that were imported.

    False if the file is missing or `source.digest` is empty, as it is for in-memory data.
    """
    return bool(source.digest) and compute_source_digest(Path(source.path)) == source.digest
