"""A recipe's body for one call: its arguments put in, and whatever they decide folded away."""

import ast
import copy
import re
from dataclasses import dataclass, field

from migrate.core.finding import Refusal
from migrate.core.version import TorchVersion
from migrate.py.editing.recipes.new_code import code, fresh_name, is_fresh
from migrate.py.model.binding import bind, defaults_of, positional_parameters, signature_of
from migrate.py.model.effects import has_no_effect, is_literal
from migrate.py.model.observed import observed_failures
from migrate.py.model.types.questions import is_number, is_tensor
from migrate.py.model.unit import PyUnit
from migrate.py.model.uses import resolved_name
from migrate.py.syntax.tree import dotted, position
from migrate.releases import index
from migrate.releases.recipes import Recipe
from migrate.releases.sets import NEWEST

_AFTER_EVERY_ARGUMENT = (1 << 30, 0)


@dataclass
class Expansion:
    """The code that a recipe gives for one call."""

    result: ast.expr
    conditions: list[str] = field(default_factory=list)  # what it assumes; any makes it unsafe


def expand(
    unit: PyUnit, recipe: Recipe, call: ast.Call, receiver: ast.expr | None = None
) -> Expansion | Refusal:
    """Return the new code for `call`. If that calls a method, `receiver` is its first argument."""
    expander = _Expander(unit, recipe)
    return expander.take_arguments(call, receiver) or expander.run(recipe.function.body)


class _Expander:
    def __init__(self, unit: PyUnit, recipe: Recipe) -> None:
        self._unit = unit
        self._recipe = recipe
        self._arguments: dict[str, ast.expr] = {}  # the call's own, by parameter
        self._more_positional: list[ast.expr] = []  # what the recipe's *args stands for
        self._more_keywords: list[ast.keyword] = []  # and its **kwargs
        self._definitions = defaults_of(recipe.function)  # defaults, then the body's assignments
        self._conditions: list[str] = []

    def take_arguments(self, call: ast.Call, receiver: ast.expr | None) -> Refusal | None:
        """Bind the call's arguments to the recipe's parameters, or say why they do not fit."""
        function = self._recipe.function
        signature = signature_of(function)
        binding = bind(call, signature, receiver)
        new_name = self._recipe.main_callee
        places = positional_parameters(signature)
        unfilled = [
            p for p in signature.parameters if not p.is_variadic and p.name not in binding.given
        ]
        if binding.has_double_star and (unfilled or not function.args.kwarg):
            return Refusal(f"**kwargs may hold parameter names that {new_name} does not take")
        if binding.has_star and (set(unfilled) & set(places) or not function.args.vararg):
            return Refusal("*args hides which parameter each argument fills")
        if binding.surplus and not function.args.vararg:
            return Refusal("the call has more positional arguments than the function takes")
        if binding.unknown and not function.args.kwarg:
            return Refusal(f"{min(binding.unknown)}= has no known counterpart in {new_name}")
        if binding.repeated:
            return Refusal(f"{binding.repeated[0]}= repeats another argument")
        if binding.missing:
            return Refusal("the call lacks a required argument")
        self._arguments = binding.given
        named = set(binding.given.values())
        self._more_positional = [value for value in call.args if value not in named]
        self._more_keywords = [keyword for keyword in call.keywords if keyword.value not in named]
        return None

    def run(self, body: list[ast.stmt]) -> Expansion | Refusal:
        """Go through the body, taking the branches that this call takes, up to a `return`."""
        pending = list(reversed(body))
        while pending:
            match pending.pop():
                case ast.Return(ast.expr() as result):
                    return Expansion(self._filled(result), self._conditions)
                case ast.Assign([ast.Name(name)], value):
                    self._definitions[name] = value
                case ast.If(test, taken, otherwise):
                    outcome = self._filled(test)
                    if not is_literal(outcome):
                        return self._undecided(test)
                    branch = taken if ast.literal_eval(outcome) else otherwise
                    pending.extend(reversed(branch))
                case ast.Expr(ast.Call(ast.Name("assume"), [ast.Constant(str(condition))])):
                    self._conditions.append(condition)
                case ast.Expr(ast.Call(ast.Name("refuse"), [ast.Constant(str(reason))])):
                    return Refusal(reason)
                case ast.Expr(ast.Constant(str())):
                    pass
                case statement:
                    raise ValueError(f"a recipe cannot have `{ast.unparse(statement)}`")
        raise ValueError(f"the recipe {self._recipe.function.name} ends without a result")

    def _undecided(self, test: ast.expr) -> Refusal:
        """Refuse a call for which a recipe's test cannot be decided, and name the argument."""
        names = [
            name for name in self._parameters_in(test) if not is_literal(self._arguments[name])
        ]
        return Refusal(f"what to write depends on `{names[0]}`, which is not a literal here")

    def _parameters_in(self, tree: ast.expr) -> list[str]:
        """Return the parameters that go into a part of the recipe, and that the call fills."""
        found = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in self._arguments:
                found.append(node.id)
            elif isinstance(node, ast.Name) and node.id in self._definitions:
                found.extend(self._parameters_in(self._definitions[node.id]))
        return found

    def _filled(self, node: ast.expr) -> ast.expr:
        """Return a copy of a part of the recipe, with the arguments in it and folded."""
        match node:
            case ast.Name(name) if name in self._arguments:
                return self._arguments[name]
            case ast.Name(name) if name in self._definitions:
                return self._filled(self._definitions[name])
            case ast.Call(ast.Name(question), [ast.Name(parameter) as subject]) if (
                question.startswith("is_")
            ):
                return ast.Constant(self._answer(question, parameter, self._filled(subject)))
            case ast.Call(ast.Name("may_predate"), [ast.Constant(str(release))]):
                target = self._unit.context.target
                return ast.Constant(target.predates(TorchVersion.parse(release)) is True)
            case ast.Call(ast.Name("name_of"), [subject]):
                return ast.Constant(self._name_of(self._filled(subject)))
            case ast.Call():
                return _spelled_out_if_a_range(self._filled_call(node))
            case ast.IfExp(test, first, second) if is_literal(self._filled(test)):
                chosen = first if ast.literal_eval(self._filled(test)) else second
                return self._filled(chosen)
            case ast.BoolOp():
                return self._filled_logic(node)
        filled = self._with_filled_children(node)
        if isinstance(filled, ast.UnaryOp | ast.BinOp | ast.Compare):
            return _computed_if_constant(filled)
        return filled

    def _with_filled_children(self, node: ast.expr) -> ast.expr:
        filled = copy.copy(node)
        for name, child in ast.iter_fields(node):
            if isinstance(child, ast.expr):
                setattr(filled, name, self._filled(child))
            elif isinstance(child, list) and all(isinstance(item, ast.expr) for item in child):
                setattr(filled, name, [self._filled(item) for item in child])
        return filled

    def _answer(self, question: str, parameter: str, value: ast.expr) -> bool:
        """Answer one of the vocabulary's `is_` functions."""
        if question == "is_given":
            return parameter in self._arguments
        if question == "is_literal":
            return is_literal(value)
        if question == "is_repeatable":
            return is_fresh(self._unit, value) or has_no_effect(self._unit, value, on_trust=True)
        if question == "is_in_a_call_that_raised":
            failures = observed_failures(self._unit, self._unit.parent.get(value, value))
            return any(failure.is_raised for failure in failures)
        if question == "is_flag":
            return isinstance(value, ast.Constant) and isinstance(value.value, bool)
        if is_fresh(self._unit, value):
            is_a_number = isinstance(value, ast.Constant) and isinstance(value.value, int | float)
            return question == "is_number" and is_a_number
        ask = {"is_number": is_number, "is_tensor": is_tensor}[question]
        return ask(self._unit, value) is True

    def _name_of(self, value: ast.expr) -> str:
        if isinstance(value, ast.Constant):
            return str(value.value)
        if is_fresh(self._unit, value):
            return ""
        name = resolved_name(self._unit, value) or ""
        return name if name.startswith("torch.") else ""  # any other may hold anything

    def _filled_logic(self, node: ast.BoolOp) -> ast.expr:
        """Fold `and` and `or` as far as their first operands are literals."""
        deciding = isinstance(node.op, ast.Or)
        operands = [self._filled(operand) for operand in node.values]
        while len(operands) > 1 and is_literal(operands[0]):
            if bool(ast.literal_eval(operands[0])) is deciding:
                return operands[0]
            del operands[0]
        return operands[0] if len(operands) == 1 else ast.BoolOp(node.op, operands)

    def _filled_call(self, call: ast.Call) -> ast.Call:
        """Return a call in the recipe with the caller's arguments in it, `*` and `**` spread.

        A keyword that only repeats the callee's default is left out.
        """
        callee = self._filled(call.func)
        positional: list[ast.expr] = []
        for argument in call.args:
            if self._is_the_recipes_star(argument):
                positional.extend(self._more_positional)
            else:
                positional.append(self._filled(argument))
        # The caller's keywords stay in the caller's order, and new ones come after them.
        placed: list[tuple[tuple[int, int], ast.keyword]] = []
        for keyword in call.keywords:
            if keyword.arg is None:
                placed.extend((position(more), copy.copy(more)) for more in self._more_keywords)
                continue
            value = self._filled(keyword.value)
            if not self._is_the_default(callee, keyword.arg, value):
                placed.append((self._place_of(keyword.value), ast.keyword(keyword.arg, value)))
        placed.sort(key=lambda pair: pair[0])
        return ast.Call(callee, positional, [keyword for _, keyword in placed])

    def _is_the_recipes_star(self, argument: ast.expr) -> bool:
        star = self._recipe.function.args.vararg
        if star is None or not isinstance(argument, ast.Starred):
            return False
        return dotted(argument.value) == star.arg

    def _place_of(self, part: ast.expr) -> tuple[int, int]:
        """Return where the call has the first argument that goes into a part of the recipe."""
        places = [position(self._arguments[name]) for name in self._parameters_in(part)]
        return min(places, default=_AFTER_EVERY_ARGUMENT)

    def _is_the_default(self, callee: ast.expr, keyword: str, value: ast.expr) -> bool:
        """Tell whether the recipe's `value` is what the new function takes by itself."""
        if not is_fresh(self._unit, value):
            return False
        function = fresh_name(self._unit, callee)
        if function is None and isinstance(callee, ast.Attribute):
            function = f"torch.Tensor.{callee.attr}"
        defaults: set[str | None] = set()
        for signature in index.signatures(function or "", NEWEST):
            defaults.update(
                parameter.default for parameter in signature.parameters if parameter.name == keyword
            )
        return defaults == {ast.unparse(value)}


def _spelled_out_if_a_range(call: ast.Call) -> ast.expr:
    """Return `(-2, -1)` for `tuple(range(-2, 0))`, and any other call as it is."""
    match call:
        case ast.Call(ast.Name("tuple"), [ast.Call(ast.Name("range"), [start, stop])]):
            ends = [ast.unparse(start), ast.unparse(stop)]
            if all(re.fullmatch(r"-?\d", end) for end in ends):
                numbers = range(int(ends[0]), int(ends[1]))
                return code(repr(tuple(numbers)))
    return call


def _computed_if_constant(node: ast.UnaryOp | ast.BinOp | ast.Compare) -> ast.expr:
    """Return the value of an operator whose operands are all literals; otherwise `node` itself."""
    operands = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    if not all(is_literal(operand) for operand in operands):
        return node
    # Only operators on literals are run here, and `is` on one warns as it is compiled.
    source = ast.unparse(node).replace(" is not ", " != ").replace(" is ", " == ")
    try:
        value = eval(source, {"__builtins__": {}})
    except (TypeError, ArithmeticError):
        return node
    return code(repr(value))
