"""Recognising a load of the very bytes that its function has just saved.

Those can run nothing that the function could not, so to trust them lowers no security. The "store"
is where the bytes are meanwhile: a buffer of the function's own, or a path.
"""

import ast

from migrate.py.checkpoints.calls import LOAD, SAVE, arguments_by_name, calls_of
from migrate.py.model.unit import PyUnit
from migrate.py.model.values import is_local, reaching_bindings
from migrate.py.syntax.tree import last_name

_EMPTY_BUFFERS = ("BytesIO", "TemporaryFile", "NamedTemporaryFile", "SpooledTemporaryFile")
_WRAPPERS = ("open", "BytesIO", "str", "fspath")  # their first argument leads to the store
_HARMLESS_MEMBERS = ("seek", "flush", "close", "tell", "getvalue", "name")
_BUILDERS_OF_PATHS = ("join", "format", "str")
_OVERWRITING_MODES = ("'wb'", "'w+b'", "'wb+'")
_MOST_WRAPPERS = 5


def save_read_back_by(unit: PyUnit, load: ast.Call) -> ast.Call | None:
    """Return the save that always runs before `load`, and whose bytes nothing else can change."""
    source = arguments_by_name(load, LOAD).get("f")
    if source is None:
        return None
    store = _store_of(unit, source)
    is_private = _is_a_private_buffer(unit, store)
    if not is_private and not _is_a_fixed_path(store):
        return None
    saves = {unit.parent[save]: save for save in calls_of(unit, SAVE)}
    for statement in _statements_before(unit, unit.statement_of(load)):
        save = saves.get(statement)
        if save and _writes_to(unit, save, store, is_private=is_private):
            return save
        # Any call might replace a file, and any assignment might change the path.
        if not is_private and not _only_handles_files(statement):
            return None
    return None


def _store_of(unit: PyUnit, file: ast.expr) -> ast.expr:
    """Return the buffer or path behind a file: the `path` of `f` in `with open(path) as f`."""
    for _ in range(_MOST_WRAPPERS):
        match _maker_of(unit, file) or file:
            case ast.Call(callee, [inner, *_]) if last_name(callee) in _WRAPPERS:
                file = inner
            case ast.Call(ast.Attribute(buffer, "getvalue")):
                file = buffer
            case _:
                break
    return file


def _maker_of(unit: PyUnit, file: ast.expr) -> ast.expr | None:
    """Return the one expression that gives a variable its value, by `=` or by `with`."""
    if not isinstance(file, ast.Name) or not is_local(unit, file):
        return None
    bindings = reaching_bindings(unit, file)
    for ancestor in unit.around(file):
        if not isinstance(ancestor, ast.With):
            continue
        inside = [binding for binding in bindings if unit.is_within(binding, ancestor)]
        for item in ancestor.items:
            if inside == [item.optional_vars]:
                return item.context_expr
    if len(bindings) == 1:
        return unit.names.assigned_value(bindings[0])
    return None


def _is_a_private_buffer(unit: PyUnit, store: ast.expr) -> bool:
    """Tell whether `store` is a buffer that starts empty, and that only `torch.save` writes to."""
    maker = _maker_of(unit, store)
    if not isinstance(maker, ast.Call) or last_name(maker.func) not in _EMPTY_BUFFERS:
        return False
    assert isinstance(store, ast.Name)
    torch_calls = [*calls_of(unit, LOAD), *calls_of(unit, SAVE)]
    for read in unit.names.loads_of(store.id, store):
        user = unit.parent[read]
        if isinstance(user, ast.keyword):
            user = unit.parent[user]
        is_harmless = isinstance(user, ast.Attribute) and user.attr in _HARMLESS_MEMBERS
        if not is_harmless and user not in torch_calls:
            return False
    return True


def _is_a_fixed_path(store: ast.expr) -> bool:
    """Tell whether `store` means the same file each time that it is evaluated."""
    calls = [node for node in ast.walk(store) if isinstance(node, ast.Call)]
    return all(last_name(call.func) in _BUILDERS_OF_PATHS for call in calls)


def _writes_to(unit: PyUnit, save: ast.Call, store: ast.expr, *, is_private: bool) -> bool:
    """Tell whether a save goes to `store`, and no bytes from elsewhere can stand before its own."""
    destination = arguments_by_name(save, SAVE).get("f")
    if destination is None or ast.unparse(_store_of(unit, destination)) != ast.unparse(store):
        return False
    if is_private:
        return _maker_of(unit, _store_of(unit, destination)) is _maker_of(unit, store)
    match _maker_of(unit, destination) or destination:
        case ast.Call(callee, arguments) if last_name(callee) == "open":
            return any(ast.unparse(mode) in _OVERWRITING_MODES for mode in arguments)
        case ast.Call(callee) if last_name(callee) == "BytesIO":
            return False
    # It is a path, unless it is a file from elsewhere, which the function would have to rewind.
    rewound = [ast.unparse(seek.value) for seek in unit.attributes_named("seek")]
    return ast.unparse(destination) not in rewound


def _statements_before(unit: PyUnit, statement: ast.stmt) -> list[ast.stmt]:
    """Return the statements that run straight before this one, the nearest first.

    A `with` stands for its body. The list ends where the block of any other statement starts.
    """
    before = []
    while True:
        block, place = unit.place_of(statement)
        pending = block[:place]
        while pending:
            earlier = pending.pop()
            if isinstance(earlier, ast.With):
                pending += earlier.body
            else:
                before.append(earlier)
        parent = unit.parent[statement]
        if not isinstance(parent, ast.With):
            return before
        statement = parent


def _only_handles_files(statement: ast.stmt) -> bool:
    """Tell whether a statement is the like of `f.close()` or `f = open(path, "rb")`."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr=method))):
            return method in _HARMLESS_MEMBERS
        case ast.Assign([ast.Name()], ast.Call(ast.Name("open"))):
            return True
    return False
