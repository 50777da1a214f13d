"""Random sources in the legacy style. Each comment is numbered, so a lost one shows."""

import random
from itertools import count

from migrate.cpp.model.macros import LEGACY
from migrate.releases.foreach import SIGNATURES

MACROS = [macro for macro in LEGACY.values() if not macro.removed and not macro.condition]
EXTRAS = ["kBool", "at::kQInt8", "at::ScalarType::QUInt8", "kQInt32", "kComplexHalf", "kUInt16"]
EXTRAS += ["kUInt32", "kUInt64"]
STATEMENTS = [
    "f<scalar_t, 2>(a, b);",
    "k<scalar_t><<<grid, block>>>(a);",
    "int p[] = {1, 2}, q = 1'000;",
    'puts("), \\" AT_DISPATCH_ALL_TYPES(");',
    "char c = ')', d = ',';",
    'auto r = R"x(")),)x";',
]
OPS = ["abs", "add", "add_", "sub", "mul_", "div", "lerp", "lerp_", "addcmul", "addcdiv_", "norm"]
OPS += ["copy_", "pow", "clamp_min_"]
NEWLINES = {"LF": ["\n"], "CRLF": ["\r\n"], "CR": ["\r"], "mixed": ["\n", "\r\n"]}


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.calls = 0
        self._numbers = count()

    def chance(self, percent):
        return self.random.randrange(100) < percent

    def remark(self):
        return f"note{next(self._numbers)}_ " + self.pick(["é, (", ") 'x", '"', "a, b", "ü"])

    def with_newlines(self, text, style):
        return "".join(line + self.pick(NEWLINES[style]) for line in text.split("\n"))


class CppWriter(Writer):
    def file(self):
        includes = ["<ATen/ATen.h>", "<ATen/Dispatch.h>", "<vector>", "<torch/extension.h>"]
        head = [f"#include {header}" for header in includes if self.chance(50)]
        head = [f"// {self.remark()}", ""] * self.chance(50) + head
        return "\n".join([*head, *(self._item(n) for n in range(self.random.randint(1, 3)))])

    def _item(self, number):
        if self.chance(20):
            lines = self._call(depth=0, in_define=True).split("\n")
            return " \\\n".join([f"#define RUN{number}(t)", *lines]) + f"\nRUN{number}(x)"
        function = f"void f{number}() {{\n  {self._call(depth=0, in_define=False)};\n}}"
        if self.chance(25):
            return f"#if FLAG{number}\n{function}\n#else\nint other{number};\n#endif"
        return function

    def _gap(self, in_define):
        gaps = ["", " ", " ", "\n    ", "\n\t", f" /* {self.remark()} */ "]
        return self.pick(gaps if in_define else [*gaps, f"  // {self.remark()}\n    "])

    def _call(self, depth, in_define):
        self.calls += 1
        macro = self.pick(MACROS)
        dtype = self.pick(["t", "x.scalar_type()", "pick(a, b)"])
        parts = [*self.random.sample(EXTRAS, macro.extras), dtype, '"a, (b"']
        parts.append(self._body(depth, in_define))
        after = (self._gap(in_define) if self.chance(15) else "" for _ in parts)
        padded = (self._gap(in_define) + part + gap for part, gap in zip(parts, after, strict=True))
        return f"{macro.name}{self.pick(['', '', ' '])}({','.join(padded)})"

    def _body(self, depth, in_define):
        lines = self.random.sample(STATEMENTS, self.random.randint(0, 3))
        if depth < 2 and self.chance(25):
            lines.append(self._call(depth + 1, in_define) + ";")
        if not in_define and self.chance(15):
            lines.append("\n#ifdef FAST\nfast(a, b);\n#else\nslow();\n#endif\n")
        body = "".join(self._gap(in_define) + line for line in lines)
        text = f"{self.pick(['[&]', '[&, n]', '[=]()'])} {{{body}{self._gap(in_define)}}}"
        return f"({text})" if self.chance(15) else text


class PythonWriter(Writer):
    """A program whose `run()` gives every result, for the oracle."""

    def file(self):
        self._module = self.pick(["torch", "torch", "th"])
        calls = [self._call(depth=0) for _ in range(self.random.randint(1, 4))]
        indent = self.pick(["    ", "  ", "\t"])
        body = [
            f"a, b, c = ([{self._module}.rand(3) + 1 for _ in 'xy'] for _ in 'abc')",
            f"# {self.remark()}",
            f"text = '{self._module}._foreach_add_(a, b)'",
            "results = []",
            *(f"results.append({call}){self.pick(['', '; pass'])}" for call in calls),
            "return results, a, b, c, text",
        ]
        head = "import torch" if self._module == "torch" else "import os, torch as th"
        return "\n".join([head, "\f" * self.chance(10), "def run():", *(indent + e for e in body)])

    def _gap(self):
        return self.pick(["", " ", " ", " ", "\n      ", " \\\n ", f"  # {self.remark()}\n   "])

    def _value(self, text):
        return f"({self._gap()}{text})" if self.chance(10) else text

    def _call(self, depth):
        self.calls += 1
        op = self.pick([name for name in OPS if depth == 0 or not name.endswith(("_", "norm"))])
        signature, first = SIGNATURES[op], self.pick("abc")
        if depth < 2 and op != "copy_" and self.chance(25):
            first = self._call(depth + 1)
        named = [("self", first)]
        for at, names in enumerate(signature.operands[1:], 1):
            is_list = at in signature.lists or (names[0] == "other" and self.chance(50))
            name = "scalar" if names[0] == "other" and not is_list else names[0]
            named.append((name, self.pick("abc") if is_list else self.pick(["2", "0.5 * 1"])))
        named += [(names[0], "True" if op == "copy_" else "2") for names in signature.options[:1]]
        positional = self.random.randint(0, len(named))
        keywords = [
            f"{n}{self.pick(['=', '=', ' = '])}{self._value(v)}" for n, v in named[positional:]
        ]
        if self.chance(20):
            self.random.shuffle(keywords)
        parts = [*(self._value(value) for _, value in named[:positional]), *keywords]
        arguments = ",".join(self._gap() + part for part in parts) + self.pick(["", "", ",", ",\n"])
        return f"{self._module}._foreach_{op}({arguments})"
