import pytest

LOCALS = r"""
#define ONE(type, prefix, t) const type prefix##0 = (t)->ne[0]; UNUSED_VALUE(prefix##0);
#define TWO(type, prefix, t) ONE (type, prefix, t) \
    const type prefix ## 1 = (t)->ne[1];  /* the rows */
#define BOTH_INPUTS \
    TWO(int64_t, ne0, src) \
    TWO(size_t,  nb0, src)
#define COUNT_OF(name, t) auto name = (t)->ne[0]
#define SCOPED(x) do { long inner = x; } while (0)
struct Tensor { long ne[2]; };
"""


@pytest.mark.parametrize(("newline", "next_type"), [("\n", "const int"), ("\r\n", "int")])
def test_locals_that_macros_declare(mistyped, newline, next_type):
    source = """void f(Tensor* src, int ne01) {
  is("?", nb00);
  {
    BOTH_INPUTS

    NEXT a = 1;
    is("i64", ne00 * a); is("i64", ne01); is("u64", nb01);
    { short ne00; is("i16", ne00); }
  }
  is("i32", ne01); is("?", nb00);
  TWO(unsigned, /* a comment, */ s, src)
  COUNT_OF(n, src);
  SCOPED(1);
  /*
  BOTH_INPUTS
  */
  is("u32", s1); is("i64", n); is("?", inner); is("?", nb00);
}""".replace("NEXT", next_type)
    assert not mistyped(source.replace("\n", newline), {"m.h": LOCALS.replace("\n", newline)})


def test_a_macro_with_two_meanings_declares_nothing(mistyped):
    header = "#if A\n#define DECLARE(n) int n\n#else\n#define DECLARE(n) long n\n#endif\n"
    assert not mistyped('void f() { DECLARE(n); is("?", n); }', {"m.h": header})


def test_a_call_of_a_macro_has_the_type_of_its_expansion(mistyped):
    source = """
#define PAD(x, n) (((x) + (n) - 1) & ~((n) - 1))
#define LESS(a, b) ((a) < (b))
#define FIRST(a, ...) (a)
#define AS_TYPE(type, x) static_cast<type>(PAD(x, 2))
#define ROWS(t) (t).rows
#define BIG_CONSTANT(x) (x##ULL)
struct Matrix { unsigned rows; };
void f(long wide, int narrow, Matrix m) {
  is("i64", PAD(narrow, wide)); is("i32", PAD(narrow, 16)); is("bool", LESS(wide, 1));
  is("i32", FIRST(narrow, wide)); is("u64", AS_TYPE(size_t, narrow)); is("u32", ROWS(m));
  is("?", PAD(wide)); is("u64", BIG_CONSTANT(1));
}"""
    assert not mistyped(source)


def test_macros_that_never_end_or_double_give_no_type(mistyped):
    doubling = "".join(
        f"#define EXP{n}(x) (EXP{n + 1}(x) + EXP{n + 1}(x) + EXP{n + 1}(x))\n"
        f"#define DEC{n}(x) int x; DEC{n + 1}(x##a) DEC{n + 1}(x##b) DEC{n + 1}(x##c)\n"
        for n in range(40)
    )
    source = """
#define SELF(x) SELF(x + x)
#define AGAIN(x) auto x = x; AGAIN(x)
void f() { AGAIN(v); DEC0(w); is("?", v); is("?", SELF(1)); is("?", EXP0(1)); is("?", z); }"""
    assert not mistyped(source, {"m.h": doubling})
