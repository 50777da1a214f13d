"""What torch's operators return, and what a tensor's properties are.

A compiled operator's result comes from its schema, which its code is generated from. One that is
written by hand has no schema, and its stub decides. A Python function's annotation decides.
"""

import ast
import re
from collections.abc import Iterator

from migrate.releases.parameters import Parameter, Result, ResultKind, Signature, common_result
from tools.add_release.dump import Dump, DumpedObject, Schema
from tools.add_release.sources import FunctionNode, Source, Sources, dotted_parts

_OPERATOR_MODULES = ("torch", "torch.nn.functional", "torch.linalg", "torch.fft", "torch.special")
# Where the stubs of compiled operators have been, for the functions and for the methods.
_FUNCTION_STUBS = ("torch._C._VariableFunctions", "torch")
_METHOD_STUBS = ("torch._C", "torch")
_TENSOR_CLASSES = ("TensorBase", "_TensorBase", "Tensor")

# By the name of a type in a schema, in an annotation, or of a real value.
_KINDS = {
    "Tensor": ResultKind.TENSOR,
    "List[Tensor]": ResultKind.TENSORS,
    "bool": ResultKind.BOOL,
    "int": ResultKind.INT,
    "float": ResultKind.FLOAT,
}
_OTHER_ANNOTATIONS = {"Size", "Number", "str", "dtype", "device", "ndarray", "None"}
# Their schemas call a dtype, or the like, an int.
_GIVE_ENUMS = ("result_type", "promote_types", "qscheme")
# The bindings add these parameters to those of a schema.
_ADDED_BY_BINDINGS = {"out", "dtype", "layout", "device", "pin_memory", "requires_grad"}


class Results:
    def __init__(self, dump: Dump, sources: Sources) -> None:
        self._dump = dump
        self._sources = sources
        tensor = dump.named("torch.Tensor")
        self.tensor_classes = [tensor, *dump.all_at(tensor.mro)] if tensor else []
        self._methods = self._functions_in(self.tensor_classes)
        modules = [dump.named(name) for name in _OPERATOR_MODULES]
        self._functions = self._functions_in([module for module in modules if module])
        self._function_stubs = _stub_results(_top_level_stubs(sources, _FUNCTION_STUBS))
        self._method_stubs = _stub_results(_tensor_stubs(sources))
        self._functional_stubs = _stub_results(_top_level_stubs(sources, ("torch.nn.functional",)))

    def of_call(self, function: DumpedObject, overload: Signature | None) -> Result | None:
        """Return what a call of one overload gives, or of any, if the overloads are not known.

        It is None if that is not known, or `function` is no operator.
        """
        if function not in self._functions and function not in self._methods:
            return None
        if function.kind == "function":
            return self._of_python_function(function)
        if function.name == "nonzero" and _has_parameter(overload, "as_tuple"):
            return None  # its value decides, whatever the stubs say
        if function.name in _GIVE_ENUMS:
            return Result(ResultKind.OTHER)
        if overload:
            schemas = self._dump.natives.schemas.get(function.name, [])
            if matching := _matching_schemas(overload, schemas):
                return common_result(_schema_result(schema) for schema in matching)
        stubs = self._method_stubs if function in self._methods else self._function_stubs
        return stubs.get(function.name)

    def of_property(self, name: str) -> Result | None:
        """Return what a tensor's property is, by its values on a few samples. None if unknown."""
        seen = set(self._dump.natives.tensor_properties.get(name, ()))
        kinds = {_KINDS.get(type_name, ResultKind.OTHER) for type_name in seen - {"NoneType"}}
        if len(kinds) != 1:
            return None
        return Result(kinds.pop(), may_be_none="NoneType" in seen, is_property=True)

    def _functions_in(self, owners: list[DumpedObject]) -> set[DumpedObject]:
        functions = set()
        for owner in owners:
            for _, member in self._dump.described_members(owner):
                if member.kind in ("function", "builtin"):
                    functions.add(member)
        return functions

    def _of_python_function(self, function: DumpedObject) -> Result | None:
        """Return what the function's annotation, type comment or stub says that it gives."""
        innermost = self._dump.layers(function)[-1]
        source = self._sources.file(innermost.file)
        definition = source.function_at(innermost.line) if source else None
        if not source or not definition:
            return None
        if annotation := definition.node.returns or _type_comment(source, definition.node):
            return _annotated_result(annotation)
        if source.module == "torch.nn.functional":
            return self._functional_stubs.get(definition.path)
        return None


def _has_parameter(overload: Signature | None, name: str) -> bool:
    """Tell whether an overload has the parameter. One that is not known may have it."""
    return overload is None or any(parameter.name == name for parameter in overload.parameters)


def _matching_schemas(overload: Signature, schemas: list[Schema]) -> list[Schema]:
    """Return the schemas that an overload may have been generated from."""
    parameters = {_as_in_schemas(parameter.name): parameter for parameter in overload.parameters}
    wanted = parameters.keys() - _ADDED_BY_BINDINGS
    matching = []
    for schema in schemas:
        types = {_as_in_schemas(name): type_name for name, type_name in schema.arguments}
        offered = types.keys() - _ADDED_BY_BINDINGS
        # A deprecated overload may fill in some of the schema's arguments itself.
        has_its_names = wanted == offered or (overload.is_deprecated and wanted < offered)
        if has_its_names and all(_can_stand_for(parameters[name], types[name]) for name in wanted):
            matching.append(schema)
    return matching


def _can_stand_for(parameter: Parameter, schema_type: str) -> bool:
    """Tell whether a parameter may have been generated from a schema's argument of this type."""
    is_receiver = parameter.name == "self" and not parameter.type
    if is_receiver or parameter.type == "Tensor":
        # TorchScript has operators of the same names for lists, strings and numbers.
        return schema_type in ("Tensor", "Optional[Tensor]")
    if parameter.type == "int?":
        # `size(dim=None)` is written by hand, and gives more than the schema of `size(dim)`.
        return schema_type == "Optional[int]"
    return True


def _as_in_schemas(parameter: str) -> str:
    """Give one name to the first tensor, which is `self` in some places and `input` in others."""
    return "self" if parameter == "input" else parameter


def _schema_result(schema: Schema) -> Result | None:
    names = [name for name, _ in schema.results]
    types = [type_name for _, type_name in schema.results]
    if not types:
        return None  # Python may still get something, as from `_foreach_add_`
    if len(types) == 1:
        return Result(_KINDS.get(types[0], ResultKind.OTHER))
    if set(types) != {"Tensor"}:
        return Result(ResultKind.OTHER)
    # The first releases call them ret0 and ret1 if they have no names.
    are_named = all(name and not re.fullmatch(r"ret\d+", name) for name in names)
    return Result(ResultKind.TUPLE, len(types), tuple(names) if are_named else ())


def _annotated_result(annotation: ast.expr) -> Result | None:
    """Return the result that an annotation promises, or None if it says too little."""
    match annotation:
        case ast.Constant(value=str(text)):
            return _annotated_result(ast.parse(text, mode="eval").body)
        case ast.BinOp(left=inner, op=ast.BitOr(), right=ast.Constant(value=None)):
            return _or_none(_annotated_result(inner))
        case ast.Subscript(value=generic, slice=inner) if _type_name(generic) == "Optional":
            return _or_none(_annotated_result(inner))
        case ast.Subscript(value=generic, slice=items):
            return _annotated_sequence(_type_name(generic).lower(), items)
    name = _type_name(annotation)
    if name in _KINDS:
        return Result(_KINDS[name])
    return Result(ResultKind.OTHER) if name in _OTHER_ANNOTATIONS else None


def _annotated_sequence(generic: str, items: ast.expr) -> Result | None:
    """Return the result for `generic[items]`, or None if that is no list or tuple."""
    parts = items.elts if isinstance(items, ast.Tuple) else [items]
    names = [_type_name(part) for part in parts]
    if generic in ("list", "sequence") and names == ["Tensor"]:
        return Result(ResultKind.TENSORS)
    if generic == "tuple" and names == ["Tensor", "Ellipsis"]:
        return Result(ResultKind.TENSORS)
    if generic == "tuple" and set(names) == {"Tensor"}:
        return Result(ResultKind.TUPLE, length=len(names))
    if generic in ("list", "tuple"):
        return Result(ResultKind.OTHER)
    return None


def _or_none(result: Result | None) -> Result | None:
    return result._replace(may_be_none=True) if result else None


def _type_name(node: ast.expr) -> str:
    """Return `int` for `int`, `_int` and `builtins.int`, and "" for what is no name or constant."""
    if isinstance(node, ast.Constant):
        return str(node.value)
    parts = dotted_parts(node)
    return parts[-1].removeprefix("_") if parts else ""


def _type_comment(source: Source, function: FunctionNode) -> ast.expr | None:
    """Return the result's type in a comment such as `# type: (Tensor, int) -> Tensor`."""
    header = source.lines[function.lineno - 1 : function.body[0].lineno]
    match = re.search(r"# type: \(.*\) -> (\w[\w\[\], .]*)", "\n".join(header))
    return ast.parse(match[1].strip(), mode="eval").body if match else None


def _top_level_stubs(sources: Sources, modules: tuple[str, ...]) -> Iterator[ast.stmt]:
    """Yield the statements of those of the stubs of `modules` that this release has."""
    for module in modules:
        if module in sources.stubs:
            yield from sources.stubs[module].body


def _tensor_stubs(sources: Sources) -> Iterator[ast.stmt]:
    """Yield the statements of the class that declares a tensor's methods."""
    for statement in _top_level_stubs(sources, _METHOD_STUBS):
        if isinstance(statement, ast.ClassDef) and statement.name in _TENSOR_CLASSES:
            yield from statement.body


def _stub_results(statements: Iterator[ast.stmt]) -> dict[str, Result | None]:
    """Return what is true of the results of all the overloads of each function in a stub."""
    overloads: dict[str, list[Result | None]] = {}
    for statement in statements:
        if isinstance(statement, ast.FunctionDef):
            result = _annotated_result(statement.returns) if statement.returns else None
            overloads.setdefault(statement.name, []).append(result)
    return {name: common_result(results) for name, results in overloads.items()}
