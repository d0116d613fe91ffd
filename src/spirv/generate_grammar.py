"""Writes the tables of grammar.cpp from Khronos's grammar: generate_grammar.py GRAMMAR"""

import json
import sys
from pathlib import Path
from typing import Any

# Any other kind that is no enumeration takes one word.
FORMS = {
    "IdResult": "result",
    "IdResultType": "id",
    "IdRef": "id",
    "IdScope": "id",
    "IdMemorySemantics": "id",
    "PairIdRefIdRef": "id",
    "PairIdRefLiteralInteger": "id_and_word",
    "PairLiteralIntegerIdRef": "number_and_id",
    "LiteralString": "text",
    "LiteralSpecConstantOpInteger": "opcode",
    "ValueEnum": "value",
    "BitEnum": "mask",
}
QUANTITIES = {"": "one", "?": "optional", "*": "any"}


def main(path: str) -> None:
    grammar = json.loads(Path(path).read_text(encoding="utf-8"))
    # Set zero is that of the opcodes.
    kinds = {kind["kind"]: (index + 1, kind) for index, kind in enumerate(grammar["operand_kinds"])}
    numbers = {
        name: each["value"]
        for each in kinds["Capability"][1]["enumerants"]
        for name in [each["enumerant"], *each.get("aliases", [])]
    }
    slots: list[str] = []
    capabilities: list[int] = []
    entries: dict[tuple[int, int], str] = {}

    def add(key: tuple[int, int], operands: list[dict[str, Any]], needs: list[str]) -> None:
        entries[key] = f"{len(slots)}, {len(operands)}, {len(capabilities)}, {len(needs)}"
        capabilities.extend(numbers[name] for name in needs)
        for operand in operands:
            index, kind = kinds[operand["kind"]]
            form = FORMS.get(kind["kind"], FORMS.get(kind["category"], "word"))
            quantity = QUANTITIES[operand.get("quantifier", "")]
            slots.append(f"{{Form::{form}, Quantity::{quantity}, {index}}}")

    for each in grammar["instructions"]:
        add((0, each["opcode"]), each.get("operands", []), each.get("capabilities", []))
    for index, kind in kinds.values():
        for each in kind.get("enumerants", []):
            # What a capability lists is what it implies.
            needs = [] if kind["kind"] == "Capability" else each.get("capabilities", [])
            add((index, int(str(each["value"]), 0)), each.get("parameters", []), needs)

    rows = [f"{{{key[0]}, {key[1]}U, {rest}}}" for key, rest in sorted(entries.items())]
    extensions = [
        f'{{{each["value"]}, "{name}"}}'
        for each in kinds["Capability"][1]["enumerants"]
        for name in each.get("extensions", [])
    ]
    print("constexpr Extension all_extensions[] = {", ",\n".join(extensions), "};")
    print("constexpr uint8_t capability_set =", kinds["Capability"][0], ";")
    print("constexpr Slot all_slots[] = {", ",\n".join(slots), "};")
    print("constexpr uint32_t all_capabilities[] = {", ",\n".join(map(str, capabilities)), "};")
    print("constexpr Entry all_entries[] = {", ",\n".join(rows), "};")


if __name__ == "__main__":
    main(*sys.argv[1:])
