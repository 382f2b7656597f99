"""Applies one edit to the contents of a study's files."""

from ...experiment import InputError
from ...experiment.config.study_directory import STUDY_FILE
from ...experiment.config.yaml_document import KeyPath
from ...experiment.study.item_headings import parse_heading
from .actions import FORM_ACTIONS, Edit
from .item_sheet import SHEET_ACTIONS, ItemSheet, read_sheet, rename_sheet_role, write_sheet
from .network_actions import NETWORK_ACTIONS
from .references import rename_level
from .step_actions import STEP_ACTIONS
from .study_outline import list_roles, parse_network
from .study_source import Data, Files, get_value, read_data, read_table_name, write_data
from .text_files import write_content

_DATA_ACTIONS = FORM_ACTIONS | STEP_ACTIONS | NETWORK_ACTIONS


def edit_files(files: Files, edit: Edit) -> KeyPath | None:
    """Replace the contents in `files` that `edit` changes, and return the key path to focus, if any."""
    data, table_name, focus_path = read_data(files[STUDY_FILE]), read_table_name(files[STUDY_FILE]), None
    if edit.action in _DATA_ACTIONS:
        focus_path = _DATA_ACTIONS[edit.action](data, edit)
    elif edit.action == "set_content" and isinstance(edit.value, str):
        write_content(files, data, edit.path, edit.value)
        return None
    elif not (table_name in files and edit.action in SHEET_ACTIONS):
        raise InputError(f"There is no action '{edit.action[:80]}' for this study.")
    if table_name in files and edit.action in (*SHEET_ACTIONS, "rename_variable"):
        sheet = read_sheet(table_name, files[table_name])
        if edit.action in SHEET_ACTIONS:
            focus_path = _edit_sheet(sheet, data, edit)
        else:
            rename_sheet_role(sheet, edit.argument, edit.text)
        files[table_name] = write_sheet(table_name, files[table_name], sheet)
    files[STUDY_FILE] = write_data(files[STUDY_FILE], data)
    return focus_path


def _edit_sheet(sheet: ItemSheet, data: Data, edit: Edit) -> KeyPath | None:
    """Also update the references in `data` to an item that `edit` renames."""
    if edit.action == "add_column" and edit.text:
        networks = filter(None, map(parse_network, sheet.list_cells("network")))
        roles = [*list_roles(data), *(role for network in networks for role in network.variables)]
        parse_heading(edit.text, roles, get_value(data, ["factors"], {}))  # raises InputError for an unknown heading
    old_names = sheet.item_names
    focus_path = SHEET_ACTIONS[edit.action](sheet, edit)
    if edit.action == "set_cell":
        for old_name, new_name in zip(old_names, sheet.item_names, strict=True):
            if old_name != new_name:
                rename_level(data, ("items", "scenarios", old_name), new_name)
    return focus_path
