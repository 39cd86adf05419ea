"""What a project's OpDef says, and which of its combinations of types a call may use."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

from ascendsim.cpp.operator_project import codes
from ascendsim.errors import InputError, KernelError, Kind


@dataclass(frozen=True, eq=False)
class Parameter:
    """An input or an output. One of each may have the same name, which means in place."""

    name: str
    types: Sequence[int] = ()
    formats: Sequence[int] = ()
    optional: bool = False
    dynamic: bool = False  # a list of tensors
    any_type: bool = False  # its types go with any types of the others, not with the i-th
    any_format: bool = False
    type_from: str = ""  # the input that it follows
    shape_from: str = ""
    initial: Sequence[float] = ()  # what an output holds before the kernel runs
    shape_comes_from_kernel: bool = False


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # Bool, Int, Float or String, after as many "List" as it is deep
    required: bool
    default: Any


class Storage(NamedTuple):
    type: int
    format: int


Combination: TypeAlias = dict[Parameter, Storage]


@dataclass(frozen=True)
class Definition:
    """An operator on one family of chips."""

    name: str
    inputs: Sequence[Parameter]
    outputs: Sequence[Parameter]
    attributes: Sequence[Attribute]
    settings: Mapping[str, str]

    @classmethod
    def from_json(cls, name: str, defined: dict[str, Any], chip: str) -> "Definition":
        config = defined["configs"][chip]

        def parameters(side: str) -> list[Parameter]:
            by_name = {each["name"]: Parameter(**each) for each in defined["common"][side]}
            for each in config[side]:
                if each["types"] or each["type_from"]:
                    by_name[each["name"]] = replace(
                        by_name.get(each["name"], Parameter("")), **each
                    )
            return list(by_name.values())

        attributes = [Attribute(**each) for each in defined["attributes"]]
        return cls(
            name, parameters("inputs"), parameters("outputs"), attributes, config["settings"]
        )

    def combinations(self, types: Mapping[Parameter, int]) -> list[Combination]:
        """Those that have the given types, the ones with ND tensors first."""
        matching = list(self._combinations(types))
        if not matching:
            raise InputError(self._explain_mismatch(types))
        plain = [each for each in matching if all(codes.is_plain(each[p].format) for p in types)]
        if not plain:
            blocked = next(p for p in types if not codes.is_plain(matching[0][p].format))
            message = (
                f"{self.name} takes `{blocked.name}` in the format "
                f"{codes.format_name(matching[0][blocked].format)}, which is not modelled"
            )
            raise KernelError(Kind.UNSUPPORTED, message)
        nd = codes.numbers()["FORMAT_ND"]
        return sorted(plain, key=lambda each: sum(kind.format != nd for kind in each.values()))

    def _combinations(self, types: Mapping[Parameter, int]) -> Iterator[Combination]:
        parameters = [*self.inputs, *self.outputs]
        inputs = {each.name: each for each in self.inputs}
        leaders = [each for each in parameters if each.types and each.type_from not in inputs]
        rows = max((len(each.types) for each in leaders if not each.any_type), default=1)
        for row in range(rows):
            choices = [
                [kind for kind in _choices(each, row) if types.get(each, kind.type) == kind.type]
                for each in leaders
            ]
            for chosen in itertools.product(*choices):
                combination = dict(zip(leaders, chosen, strict=True))
                for each in parameters:
                    if inputs.get(each.type_from) in combination:
                        combination[each] = combination[inputs[each.type_from]]
                    elif each not in combination:
                        raise InputError(f"the OpDef of {self.name} gives {each.name} no DataType")
                if all(combination[each].type == number for each, number in types.items()):
                    yield combination

    def _explain_mismatch(self, types: Mapping[Parameter, int]) -> str:
        for each, number in types.items():
            if each.types and number not in each.types:
                listed = ", ".join(dict.fromkeys(map(codes.type_name, each.types)))
                return f"{self.name} takes {each.name} as {listed}; not {codes.type_name(number)}"

        def spell(numbers: Iterator[int]) -> str:
            return f"({', '.join(map(codes.type_name, numbers))})"

        rows = (spell(row[each].type for each in types) for row in self._combinations({}))
        return (
            f"{self.name} takes ({', '.join(each.name for each in types)}) as "
            f"{', '.join(dict.fromkeys(rows))}; not {spell(iter(types.values()))}"
        )


def _choices(parameter: Parameter, row: int) -> list[Storage]:
    def of_row(listed: Sequence[int], is_any: bool) -> Sequence[int]:
        return listed if is_any else [listed[min(row, len(listed) - 1)]]

    formats = parameter.formats or [codes.numbers()["FORMAT_ND"]]
    pairs = itertools.product(
        of_row(parameter.types, parameter.any_type), of_row(formats, parameter.any_format)
    )
    return [Storage(*pair) for pair in pairs]
