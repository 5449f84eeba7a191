"""Reading and optimising modules."""

import pickle

import pytest

import shale

TEXT = """func.func @f(%x: tensor<?x2xi32>) -> tensor<2xi32> attributes {user.notes = {depth = 3, tags = ["a"]}} {
  %a = arith.constant dense<[1, 2]> : tensor<2xi32>
  %b = arith.addi %a, %a : tensor<2xi32>
  return %b : tensor<2xi32>
}"""


def test_ops_types_and_attributes_can_be_read():
    _, function, constant, addition, _ = shale.parse(TEXT).walk()
    assert (addition.name, addition.location, addition.parent) == ("arith.addi", ("<string>", 3, 8), function)
    assert addition.operands[0].producer == constant
    assert constant.attributes["value"].value.tolist() == [1, 2]
    assert function.attributes["user.notes"].value == {"depth": 3, "tags": ["a"]}
    argument = function.regions[0][0].arguments[0]
    assert (argument.type.shape, str(argument.type.element)) == ((None, 2), "i32")


def test_optimize_changes_the_module_unless_it_fails():
    module = shale.parse(TEXT)
    with pytest.raises(shale.Error, match="did you mean 'cse'"):
        module.optimize("canonicalize,cs")
    assert "addi" in str(module)
    module.optimize("canonicalize,cse")
    assert "dense<[2, 4]>" in str(module)


def test_files_and_bytecode(tmp_path):
    module = shale.parse(TEXT)
    (tmp_path / "f.mlirbc").write_bytes(module.bytecode())
    assert str(shale.load(tmp_path / "f.mlirbc")) == str(pickle.loads(pickle.dumps(module))) == str(module)
    with pytest.raises(shale.Error, match=r"absent\.mlir"):
        shale.load(tmp_path / "absent.mlir")


def test_an_error_is_located():
    with pytest.raises(shale.Error, match=r"<string>:3:\d+: error"):
        shale.parse(TEXT.replace("%a, %a", "%a, %nothing"))
