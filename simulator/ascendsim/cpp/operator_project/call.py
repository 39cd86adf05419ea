"""One call of an operator: its arguments checked, and its outputs inferred and made."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ascendsim.core.arguments import Placeholder
from ascendsim.cpp.operator_project import attributes, tensors
from ascendsim.cpp.operator_project.definition import Combination, Definition, Parameter
from ascendsim.cpp.operator_project.host import Described, HostCode, Node
from ascendsim.errors import InputError, KernelError, Kind, did_you_mean
from ascendsim.soc import Soc

_MOST_DIMENSIONS = 25  # of gert::Shape


class Call:
    """`tensors` has a list for each input and output, which is empty for one that is left out."""

    def __init__(
        self, definition: Definition, host: HostCode, soc: Soc, arguments: Mapping[str, Any]
    ):
        self._definition, self._host, self._soc = definition, host, soc
        self._check_names(arguments)
        self._attributes = [
            (attributes.depth(each), attributes.rows(each, arguments.get(each.name)))
            for each in definition.attributes
        ]
        self.tensors: dict[Parameter, list[Any]] = {each: [] for each in definition.inputs}
        self._types: dict[Parameter, int] = {}
        for each in (*definition.inputs, *definition.outputs):
            if each.name in arguments:
                self._take(each, arguments[each.name])
        self._values = {
            each: [tensors.host_bytes(tensor) for tensor in self.tensors[each]]
            for each in definition.inputs
        }
        self._shapes = {
            each: [tensor.shape for tensor in self.tensors[each]]
            if each in self.tensors
            else [()] * self._count(each)
            for each in definition.outputs
        }
        self.combination = self._choose_types()
        self._make_outputs()

    def node(self, combination: Combination) -> Node:
        inputs = [
            [
                Described(combination[each], tensor.shape, 0 if data is None else data.ctypes.data)
                for tensor, data in zip(self.tensors[each], values, strict=True)
            ]
            for each, values in self._values.items()
        ]
        outputs = [
            [Described(combination[each], shape) for shape in shapes]
            for each, shapes in self._shapes.items()
        ]
        return Node(inputs, outputs, self._attributes)

    def _check_names(self, arguments: Mapping[str, Any]) -> None:
        definition = self._definition
        inputs = [each.name for each in definition.inputs]
        known = [*inputs, *(each.name for each in definition.attributes)]
        known += [each.name for each in definition.outputs]
        for name in arguments:
            if name not in known:
                raise InputError(
                    f"{definition.name} has no input, attribute or output {name}; it has "
                    f"{', '.join(dict.fromkeys(known))}{did_you_mean(name, known)}"
                )
        needed = [
            *(("input", each.name) for each in definition.inputs if not each.optional),
            *(
                ("attribute", x.name)
                for x in definition.attributes
                if x.required and x.default is None
            ),
        ]
        if missing := [
            f"the {word} {name}" for word, name in needed if arguments.get(name) is None
        ]:
            raise InputError(f"{definition.name} needs {' and '.join(missing)}")

    def _take(self, parameter: Parameter, value: Any) -> None:
        name = parameter.name
        if value is None:
            if parameter.optional:
                self.tensors[parameter] = []
            return
        if parameter.dynamic and not isinstance(value, list | tuple):
            raise InputError(f"{name} is a list of tensors, not {type(value).__name__}")
        self.tensors[parameter] = given = list(value) if parameter.dynamic else [value]
        for tensor in given:
            number = tensors.type_of(name, tensor)
            if self._types.setdefault(parameter, number) != number:
                raise InputError(f"the tensors of {name} must all have the same type")
            if len(tensor.shape) > _MOST_DIMENSIONS:
                raise InputError(f"{name} has more than {_MOST_DIMENSIONS} dimensions")

    def _count(self, output: Parameter) -> int:
        """A list of outputs is as long as the first list of inputs."""
        if not output.dynamic:
            return 1
        for each in self._definition.inputs:
            if each.dynamic:
                return len(self.tensors[each])
        raise InputError(
            f"{self._definition.name} does not say how many tensors its output {output.name} has. "
            f"{_how_to_give(output)}"
        )

    def _choose_types(self) -> Combination:
        """Type inference decides among the combinations that fit the given tensors."""
        definition = self._definition
        fitting = definition.combinations(self._types)
        outputs = [each for each in definition.outputs if self._shapes[each]]
        choices = [[each[output].type for output in outputs] for each in fitting]
        if not self._host.defined["infers_types"] or all(each == choices[0] for each in choices):
            return fitting[0]
        inferred = self._split(self._host.run("types", self.node(fitting[0]), self._soc))
        open_outputs = [x for x in outputs if len({each[x].type for each in fitting}) > 1]
        self._types |= {each: inferred[each][0] for each in open_outputs}
        return definition.combinations(self._types)[0]

    def _make_outputs(self) -> None:
        definition = self._definition
        inputs = [tensor for each in definition.inputs for tensor in self.tensors[each]]
        missing = [each for each in definition.outputs if each not in self.tensors]
        inferred = None
        if missing and self._host.defined["infers_shapes"]:
            inferred = self._split(self._host.run("shapes", self.node(self.combination), self._soc))
        for output in missing:
            self._shapes[output] = shapes = inferred[output] if inferred else self._followed(output)
            for shape in shapes:
                self._check_shape(output, shape)
            number = self.combination[output].type
            self.tensors[output] = [tensors.allocate(shape, number, inputs) for shape in shapes]

    def _followed(self, output: Parameter) -> list[Any]:
        for each in self._definition.inputs:
            if each.name == output.shape_from:
                return [tensor.shape for tensor in self.tensors[each]]
        raise InputError(f"{self._definition.name} has no shape inference. {_how_to_give(output)}")

    def _check_shape(self, output: Parameter, shape: Sequence[int]) -> None:
        if min(shape, default=0) < 0:
            raise InputError(
                f"the shape inference of {self._definition.name} leaves {output.name} open, as "
                f"{list(shape)}. {_how_to_give(output)}"
            )
        if math.prod(size or 1 for size in shape) > self._soc.hbm.size_gib * 2**30:
            message = f"the output `{output.name}`, of shape {list(shape)}, does not fit in memory"
            raise KernelError(Kind.CAPACITY, message)

    def _split(self, flat: list[Any]) -> dict[Parameter, list[Any]]:
        items = iter(flat)
        return {each: [next(items) for _ in shapes] for each, shapes in self._shapes.items()}

    def initialise_outputs(self) -> None:
        """CANN fills an output that has an InitValue before the launch."""
        for output in self._definition.outputs:
            if output.initial:
                place = output.types.index(self.combination[output].type) if output.types else 0
                for tensor in self.tensors[output]:
                    if not isinstance(tensor, Placeholder):
                        tensor[...] = output.initial[min(place, len(output.initial) - 1)]


def _how_to_give(output: Parameter) -> str:
    return f"Give that output yourself: --output {output.name}=TYPE:SHAPE, or {output.name}=array"
