// C has no exceptions, templates or overloads. The format is described in tests/rewrite_cases.py.

//== c_local: exact N
const int n = tensor_nelements(t);
return n;

//== c_product: exact N // 2 * 4
int rows = tensor_nelements(t) / 70000, cols = 140000;
size_t bytes = rows * cols;
return bytes;
//! static_cast

//== c_check: aborts N
return vendor_count((int)tensor_nelements(t));

//== c_printf: exact N
int n = tensor_nelements(t);
char text[64];
snprintf(text, sizeof text, "%d", n);
return atoll(text);

//== c_abs_takes_an_int: exact N
int n = tensor_nelements(t);
return abs(-n);

//== c_generic: aborts N + 1
int n = tensor_nelements(t);
return n + _Generic(n, int: 1, default: 2);

//== c_designated: aborts N
struct c_job {
  int c_job_items;
};
int64_t run(const Tensor* t) {
  int n = tensor_nelements(t);
  struct c_job job = {.c_job_items = n};
  return job.c_job_items;
}

//== c_compound_literal: aborts N
int n = tensor_nelements(t);
const int* shape = (int[]){n, 1};
return shape[0];

//== c_declarators_and_callee: exact N + 1
static int64_t c_after(int count);
int64_t run(const Tensor* t) {
  int i, n, *unused = 0;
  n = tensor_nelements(t);
  for (i = 0; i < n; i += n) n = n + (unused != 0);
  return c_after(n);
}
static int64_t c_after(int count) { return count + 1; }
