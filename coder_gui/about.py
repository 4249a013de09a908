"""The texts of the Help and Model menus."""

from PySide6.QtWidgets import QMenu, QMenuBar

from engine import VERSION
from engine.model.model import Model

ABOUT = f"""HoPI Coder {VERSION}

Suggests and audits ICD-9-CM codes from the history of present illness. It works offline and sends nothing anywhere.

A suggestion is not a diagnosis, and a flag is a reason to review the record, not an error. US billing left \
ICD-9-CM in October 2015.

After Catling, Spithourakis and Riedel, "Towards automated clinical coding" (2018). Code tables are from CMS and \
CDC/NCHS. MIT licence. Uses Qt and PySide6 under the LGPL 3."""


def describe_model(model: Model) -> str:
    card = model.file.card
    lines = [f"{card.name}, made on {card.created} with the recipe {card.recipe}.", f"Trained on {card.trained_on}."]
    if card.patient_data:
        lines.append("This model was trained on patient notes. Store and share it as patient data.")
    lines += [f"{name.replace('_', ' ').capitalize()}: {value}" for name, value in card.details.items()]
    return "\n\n".join(lines)


def list_keys(bar: QMenuBar) -> str:
    actions = [
        action for menu in bar.findChildren(QMenu) for action in menu.actions() if not action.shortcut().isEmpty()
    ]
    return "\n".join(f"{action.shortcut().toString():<14}\t{action.text().replace('&', '')}" for action in actions)
