"""Whether it can show that a compatibility module's `script` gives back just what it was given.

TorchScript is another language: it copies modules and lists, converts arguments, and has its own
numbers, builtins and exceptions. So only two things are known to mean the same without it: a class,
which stayed a class of Python, and a function that is arithmetic on tensors and nothing else.
"""

import ast

from migrate.core.types import TENSOR
from migrate.py.model.effects import is_literal
from migrate.py.model.graph.summary import Role
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.model.values import reaching_bindings
from migrate.py.syntax.dotted import is_under
from migrate.releases import index
from migrate.releases.parameters import ResultKind
from migrate.releases.sets import NEWEST

_SHARES_THE_MODULE = "nothing relies on script giving a copy, as it does where torch has it"
_SAME_IN_PYTHON = "the function means the same in Python, which converts and copies no argument"
_NO_METHOD = "no class has the function as an attribute, where it would be a method"
_FUNCTIONAL = "torch.nn.functional"
_CONSTANTS = ("math.e", "math.inf", "math.pi")


def doubt_about_not_compiling(
    unit: PyUnit, scripted: ast.AST | None, compiled: ast.AST | None
) -> str | None:
    """Return what must hold if a definition or a value stays as it is, or None if nothing.

    `scripted` is the call of `script` or the decorated definition, and `compiled` what it is given.
    """
    home = unit
    if isinstance(compiled, ast.expr):
        home, compiled = _definition_of(unit, compiled) or (unit, None)
    if isinstance(compiled, ast.ClassDef):
        return None
    if not isinstance(compiled, ast.FunctionDef) or scripted is None:
        return _SHARES_THE_MODULE
    if not _is_tensor_arithmetic(home, compiled):
        return _SAME_IN_PYTHON
    return None if _is_only_called(unit, scripted) else _NO_METHOD


def _definition_of(unit: PyUnit, name: ast.expr) -> tuple[PyUnit, ast.AST] | None:
    """Return the one binding that a name stands for, with its module, or else None."""
    module: PyUnit | None = unit
    bindings = []
    if isinstance(name, ast.Name):
        for binding in reaching_bindings(unit, name):
            if unit.statement_of(binding) is not unit.statement_of(name):  # as in `f = script(f)`
                bindings.append(binding)
    imported = unit.names.qualified(name)
    symbol = unit.modules.definition(imported) if imported else None
    if symbol and symbol.module:
        module = unit.modules.parsed(symbol.module)
        bindings = module.names.global_bindings(symbol.name) if module else []
    if module and len(bindings) == 1:
        return module, bindings[0]
    return None


def _is_only_called(unit: PyUnit, scripted: ast.AST) -> bool:
    """Tell whether the result of `script` is in a variable that is only imported and called."""
    binding: ast.AST
    match scripted, unit.parent[scripted]:
        case ast.FunctionDef(variable), _:
            binding = scripted
        case ast.Call(), ast.Assign([ast.Name(variable) as target]):
            binding = target
        case _:
            return unit.call_of(scripted) is not None
    scope = unit.names.scope_of(binding)
    if isinstance(scope, ast.ClassDef):
        return False
    for load in unit.names.loads_of(variable, binding):
        if not unit.call_of(load) and unit.parent[load] is not scripted:
            return False
    readers = unit.modules.readers(variable) if scope is unit.root else []
    return all(reader.role in (Role.IMPORT, Role.CALL) for reader in readers)


def _is_tensor_arithmetic(unit: PyUnit, function: ast.FunctionDef) -> bool:
    """Tell whether a function takes only tensors and flags, and only computes tensors from them."""
    if len(function.decorator_list) > 1 or b"# type:" in unit.source(function):
        return False
    for parameter in ast.walk(function.args):
        # Without an annotation, TorchScript takes a parameter for a tensor.
        if not isinstance(parameter, ast.arg) or parameter.annotation is None:
            continue
        is_a_flag = ast.unparse(parameter.annotation) == "bool"
        if not is_a_flag and resolved_name(unit, parameter.annotation) != TENSOR:
            return False
    return all(_is_plain_statement(unit, statement) for statement in function.body)


def _is_plain_statement(unit: PyUnit, statement: ast.stmt) -> bool:
    match statement:
        case ast.Return(ast.Tuple(items)):
            return all(_is_plain_value(unit, item) for item in items)
        case ast.Return(ast.expr() as value) | ast.Expr(value):
            return _is_plain_value(unit, value)
        case ast.Assign([ast.Name()], value) | ast.AugAssign(ast.Name(), _, value):
            return _is_plain_value(unit, value)
        case ast.If(ast.Name(), taken, otherwise):
            return all(_is_plain_statement(unit, inner) for inner in [*taken, *otherwise])
    return False


def _is_plain_value(unit: PyUnit, value: ast.expr) -> bool:
    """Tell whether an expression is made of local variables, constants and operators of torch."""
    match value:
        case ast.Name(variable):
            return unit.names.owner(variable, value) is unit.function_around(value)
        case ast.Attribute():
            return unit.names.qualified(value) in _CONSTANTS
        case ast.UnaryOp(ast.USub(), operand):
            return _is_plain_value(unit, operand)
        case ast.BinOp(left, ast.Pow(), _) if is_literal(left):  # `2 ** 3` was a float
            return False
        case ast.BinOp(left, _, right) | ast.Compare(left, [_], [right]):
            return _is_plain_value(unit, left) and _is_plain_value(unit, right)
        case ast.Call(callee, positional, keywords):
            arguments = [*positional, *(keyword.value for keyword in keywords)]
            are_plain = all(is_literal(item) or _is_plain_value(unit, item) for item in arguments)
            return are_plain and _is_plain_callee(unit, callee)
    return isinstance(value, ast.Constant)


def _is_plain_callee(unit: PyUnit, callee: ast.expr) -> bool:
    """Tell whether a callee is `math.sqrt`, or an operator of torch that gives a tensor."""
    name = resolved_name(unit, callee) or ""
    if name == "math.sqrt" or name.rpartition(".")[0] == _FUNCTIONAL:
        return True
    if not is_under(name, "torch"):
        if not isinstance(callee, ast.Attribute) or not _is_plain_value(unit, callee.value):
            return False
        name = f"{TENSOR}.{callee.attr}"
    result = index.returns(name, NEWEST)
    return result is not None and result.kind is ResultKind.TENSOR
