"""Large modules are cut in parts, which are linked beside those of other modules."""

import llvmlite.binding as llvm

from raylume.simd.backend.splitting import parts_of


def defined(entry, result):
    """The public names in the parts of a module that has one long private function."""
    padding = "".join(f"  %v{n} = add i64 {n}, 1\n" for n in range(500))
    helper = f"define internal i64 @raylume.helper() {{\n{padding}  ret i64 {result}\n}}\n"
    calls = "".join(f"  %r{n} = call i64 @raylume.helper()\n" for n in range(2))
    parts = parts_of(f"{helper}define i64 @{entry}() {{\n{calls}  ret i64 %r1\n}}\n")
    modules = list(map(llvm.parse_assembly, parts))
    return {f.name for module in modules for f in module.functions if not f.is_declaration}


def test_private_functions_of_two_modules_never_share_a_name():
    first, second = defined("first", 1), defined("second", 2)
    assert "first" in first and len(first) == 2
    assert not first & second
