"""Upgrade the `project` object of an older `project.json`, one format version at a time."""

from collections.abc import Callable, Mapping
from typing import Any

from workbench.project.format_1_settings import convert_format_1_choices
from workbench.project.schema import FORMAT_VERSION

type JsonObject = dict[str, Any]

# For each type of object: its format-1 keys that have another name in format 2.
_PROJECT_KEYS = {
    "other": "prediction_source",
    "about": "description",
}
_OPTIONS_KEYS = {"level": "confidence_level", "folds": "fold_count", "stars": "include_stars"}
_SOURCE_KEYS = {"reading": "import_metadata", "notices": "issues"}
_IMPORT_METADATA_KEYS = {
    "skip": "skipped_line_count",
    "names": "column_names",
    "missing": "missing_markers",
}
_CONVERSION_KEYS = {"how": "conversion_type"}
_ISSUE_KEYS = {"fixes": "resolutions", "is_doubt": "is_ambiguous"}
_RESOLUTION_KEYS = {"in_force": "is_applied"}
_MODEL_KEYS = {
    "errors": "covariance_type",
    "excluded": "excluded_rows",
}
_STEP_KEYS = {
    "scale": {
        "reversed": "reversed_items",
        "minimum": "min_response_count",
        "low": "lower_bound",
        "high": "upper_bound",
    },
    "dummies": {"stems": "name_prefixes"},
    "bin": {"count": "bin_count"},
    "define": {"order": "level_order", "missing": "missing_codes"},
    "edit": {"row": "row_number"},
    "exclude": {"rows": "row_numbers"},
    "wider": {"stems": "name_prefixes"},
    "join": {
        "other": "right_source",
        "other_key": "right_key",
        "repeats": "duplicate_key_policy",
        "matched_only": "is_inner_join",
    },
    "fitted": {"what": "output_type"},
}


def _rename_keys(json_object: JsonObject, new_keys: Mapping[str, str]) -> None:
    for old_key in new_keys.keys() & json_object.keys():
        json_object[new_keys[old_key]] = json_object.pop(old_key)


def _migrate_format_1_source(source: JsonObject) -> None:
    _rename_keys(source, _SOURCE_KEYS)
    metadata = source.get("import_metadata", {})
    _rename_keys(metadata, _IMPORT_METADATA_KEYS)
    for unused_key in ("plain", "dropped"):
        metadata.pop(unused_key, None)
    for conversion in metadata.get("conversions", ()):
        _rename_keys(conversion, _CONVERSION_KEYS)
    for issue in source.get("issues", ()):
        _rename_keys(issue, _ISSUE_KEYS)
        for resolution in issue.get("resolutions", ()):
            _rename_keys(resolution, _RESOLUTION_KEYS)


def _migrate_format_1(project: JsonObject) -> None:
    _rename_keys(project, _PROJECT_KEYS)
    _rename_keys(project.get("options", {}), _OPTIONS_KEYS)
    steps = project.get("steps", ())
    for step in steps:
        _rename_keys(step, _STEP_KEYS.get(step["step"], {}))
        # `format_1_steps` replaces these cell texts by row fingerprints.
        step.pop("was", None)
        step.pop("witnesses", None)
        if step["step"] == "scale":
            step["uses_pooled_scoring"] = True
    joined_sources = [step["right_source"] for step in steps if step["step"] == "join"]
    sources = [project["source"], project.get("prediction_source"), *joined_sources]
    for source in filter(None, sources):
        _migrate_format_1_source(source)
    step_models = [step["model"] for step in steps if step["step"] == "fitted"]
    for model in [*project.get("models", ()), *step_models]:
        _rename_keys(model, _MODEL_KEYS)
        model.pop("witnesses", None)
        model["weight_type"] = "sampling" if model.pop("sampling", True) else "precision"
    models = project.get("models", [{}])
    project["model_ids"] = list(range(1, len(models) + 1))
    project["next_model_id"] = len(models) + 1
    project["active_model_id"] = project.pop("active", 0) + 1
    project["view_settings"] = convert_format_1_choices(
        project.pop("choices", {}), [model.get("formula", "") for model in models]
    )


# Each function upgrades, in place, from the version that is its key to the next.
_MIGRATIONS: dict[int, Callable[[JsonObject], None]] = {1: _migrate_format_1}


def migrate_project(project: JsonObject, format_version: int) -> None:
    """Upgrade `project` in place from `format_version` to FORMAT_VERSION."""
    for version in range(format_version, FORMAT_VERSION):
        _MIGRATIONS[version](project)
