from cpprewrite.syntax.tree import SourceFile


def test_variable_that_looks_like_a_prototype():
    file = SourceFile("a.cu", b"void f(int n, int m) { dim3 grid(n * m); }")
    products = [node.text for node in file.root.walk() if node.kind == "binary_expression"]
    assert products == ["n * m"]
